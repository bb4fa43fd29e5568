//! LLVM reads our bytes as instructions, and makes the same bytes of our assembly.
//!
//! The same compilation serves `explained`.

use std::process::Command;

use libtest_mimic::Failed;
use object::{File, Object, ObjectSection};
use waveloom::CompileOptions;

use crate::explained;
use crate::input::Input;

pub const TOOLS: [&str; 3] = [DISASSEMBLER, ASSEMBLER, explained::READER];
const DISASSEMBLER: &str = "llvm-objdump-22";
const ASSEMBLER: &str = "llvm-mc-22";

/// What a tool prints for a file with these contents. It must have no complaint.
pub fn output(tool: &str, options: &[&str], contents: &[u8]) -> Result<Vec<u8>, Failed> {
    let file = tempfile::NamedTempFile::new()?;
    std::fs::write(&file, contents)?;
    let output = Command::new(tool).args(options).arg(file.path()).output()?;
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(output.stdout)
}

pub fn compare_with_llvm(input: &Input) -> Result<(), Failed> {
    let (object, assembly, reports) =
        input.with_module(CompileOptions::default(), |_, compiler, mut module| {
            let reports = explained::lower(compiler, &mut module)?;
            compiler.encode(&module, |program| (program.object(), program.assembly(), reports))
        })?;
    explained::check(&reports, &object)?;

    let listing = String::from_utf8(output(DISASSEMBLER, &["-d"], &object)?)?;
    let is_undecoded =
        |line: &&str| ["\t.long", "\t.byte", "<unknown>", "/*"].iter().any(|it| line.contains(it));
    assert_eq!(listing.lines().find(is_undecoded), None);
    assert!(listing.contains("s_endpgm"));

    let options = ["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-filetype=obj"];
    let assembled = output(ASSEMBLER, &options, assembly.as_bytes())?;
    let files = [File::parse(&*object)?, File::parse(&*assembled)?];
    let [ours, theirs] = files.each_ref().map(|file| file.section_by_name(".text").unwrap());
    let (mut unlinked, expected) = (ours.data()?.to_vec(), theirs.data()?);
    // The assembler leaves the addresses of variables to the linker.
    theirs.relocations().for_each(|(offset, _)| unlinked[offset as usize..][..4].fill(0));
    assert_eq!(unlinked.iter().zip(expected).position(|(ours, theirs)| ours != theirs), None);
    assert_eq!(unlinked.len(), expected.len());
    Ok(())
}
