//! Output that cannot be written or must not be lost, and input as other systems save it.

use crate::{KERNEL, LAUNCH, Sandbox};

/// Each writes the file `out`.
const WRITERS: [&str; 7] = [
    "waveloom compile k.mlir -o out",
    "waveloom opt k.mlir -o out",
    "waveloom compile k.mlir -o /dev/null --draw-cfg out",
    "waveloom run k.mlir --launch k.json --output out",
    "waveloom run k.mlir --launch k.json --stats out",
    "waveloom run k.mlir --launch k.json --write-profile out",
    "waveloom lit a.test --xunit-xml-output out",
];

fn with_test() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a.test", "RUN: :\nCHECK: RUN\n");
    sandbox
}

#[test]
fn a_failed_write_leaves_the_file_behind_a_link_as_it_was() {
    let sandbox = with_test();
    let listing = sandbox.succeeds("mkdir real; printf old > real/file; ln -s real/file out; ls -AR");
    for writer in WRITERS {
        let report = sandbox.fails(&format!("ulimit -f 0; {writer}"));
        assert!(report.contains("cannot write") && report.contains("File too large"), "{writer}: {report}");
        assert_eq!(sandbox.read("out"), b"old");
        assert_eq!(sandbox.succeeds("ls -AR"), listing);
    }
}

#[test]
fn links_and_permissions_stay() {
    let sandbox = Sandbox::new();
    sandbox.succeeds("mkdir real; ln -s file real/link; ln -s real/link out; waveloom compile k.mlir -o out");
    let modes =
        sandbox.succeeds("chmod 751 out; waveloom opt k.mlir -o out; stat -c %a out real/link real/file");
    assert_eq!(modes, "777\n777\n751\n");
    assert_eq!(sandbox.succeeds("cat real/file"), sandbox.succeeds("waveloom opt k.mlir"));
    assert!(sandbox.fails("ln -s cycle cycle; waveloom opt k.mlir -o cycle").contains("Too many levels"));
}

#[test]
fn pipes_and_descriptors_are_written_in_place() {
    let sandbox = Sandbox::new();
    let expected = format!("a\n{}b\n", sandbox.succeeds("waveloom opt k.mlir"));
    for script in [
        "mkfifo fifo; echo a; cat fifo & waveloom opt k.mlir -o fifo; wait; echo b; test -p fifo",
        "{ echo a; waveloom opt k.mlir -o /dev/stdout; echo b; } > log; cat log",
        "echo a > log; { waveloom opt k.mlir -o /dev/fd/3; echo b >&3; } 3>> log; cat log",
    ] {
        assert_eq!(sandbox.succeeds(script), expected, "{script}");
    }
}

#[test]
fn a_full_disk_is_an_ordinary_error() {
    let sandbox = with_test();
    for printer in [
        "--help",
        "--version",
        "compile --help",
        "filecheck --help",
        "compile k.mlir -o -",
        "opt k.mlir",
        "run k.mlir --launch k.json",
        "diff k.mlir k.mlir",
        "reference cse",
        "lit a.test",
    ] {
        let report = sandbox.fails(&format!("waveloom {printer} > /dev/full"));
        assert!(report.starts_with("error: cannot") && report.contains("No space"), "{printer}: {report}");
    }
    for reporter in ["opt k.mlir --timing", "opt absent.mlir", "filecheck a.test -v --input-file a.test"] {
        sandbox.fails(&format!("waveloom {reporter} 2> /dev/full"));
    }
}

#[test]
fn marks_line_endings_and_names_change_nothing() {
    let sandbox = Sandbox::new();
    let profile = sandbox.succeeds("waveloom run k.mlir --launch k.json --write-profile -");
    let llvm =
        "; A comment.\ndefine amdgpu_kernel void @k() #0 {\n  ret void\n}\nattributes #0 = {}\n!0 = !{}\n";
    let rules = "/// A comment.\nrule swap: math.fma(a, b, c) => arith.addf(a, c) // Another.\n";
    for (extension, text, command) in [
        ("mlir", KERNEL, "compile {} --emit asm"),
        ("ll", llvm, "compile {} --emit asm"),
        ("LL", llvm, "opt {}"),
        ("loom", rules, "opt k.mlir --canonicalize --rules {}"),
        ("txt", "# A comment.\ncse,\ncanonicalize # Another.\n", "opt k.mlir -p @{}"),
        ("json", LAUNCH, "run k.mlir --launch {}"),
        ("json", &profile, "compile k.mlir --emit asm --profile {}"),
        ("txt", "CHECK: kernel.func\nCHECK-NEXT: x{{$}}\n", "filecheck {} < k.mlir"),
        ("test", "RUN: FileCheck %s \\\nRUN: < %s\nCHECK: {{^}}RUN\n", "lit {} | tail -n 1"),
    ] {
        let dressed = format!("\u{feff}{}", text.trim_end().replace('\n', "\r\n"));
        let [plain, odd] = [("plain", text), ("né 漢 $x*", &dressed)].map(|(stem, text)| {
            sandbox.write(&format!("{stem}.{extension}"), text);
            sandbox.succeeds(&format!("waveloom {}", command.replace("{}", &format!("'{stem}.{extension}'"))))
        });
        assert_eq!(plain, odd, "{command}");
    }
}

#[test]
fn a_copy_of_the_program_says_what_it_lacks_for_a_gpu() {
    let script =
        "cp \"$0\" copy; ./copy run k.mlir --launch k.json; ./copy run k.mlir --launch k.json --on cuda";
    let report = Sandbox::new().fails(script);
    assert!(report.contains("saxpy: ok"), "{report}");
    assert!(report.contains("/waveloom-cuda: No such file"), "{report}");
}

#[test]
#[cfg(target_os = "linux")]
fn the_program_for_the_gpu_ends_with_the_command() {
    // A FIFO stands for a driver that hangs. `cat` ends once no process has the command's output open.
    Sandbox::new().succeeds(
        r#"mkfifo libcuda.so output
        LD_LIBRARY_PATH=$PWD "$0" run k.mlir --launch k.json --on cuda >output &
        timeout 60 sh -c "exec 3>libcuda.so; kill $!; cat" <output"#,
    );
}
