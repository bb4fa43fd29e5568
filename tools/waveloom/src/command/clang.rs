//! Running clang, which turns OpenCL C and HIP into self-contained LLVM IR.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use regex::{Captures, Regex};
use waveloom_core::{Diagnostic, Loc, Result, bail};
use waveloom_dialects::cfg::Vendor;
use waveloom_dialects::gcn::isa::Chip;

use super::{files, report};

/// The newest first.
const PROGRAMS: [&str; 3] = ["clang-22", "clang-19", "clang"];
const LIBCLC: &str = "/usr/lib/clc/amdgcn-amd-amdhsa.bc";
const LIBCLC_OVERRIDES: &str = include_str!("libclc.cl");
const HIP_ADDITIONS: &str = include_str!("hip.cl");
const HIP_MACROS: &str = include_str!("hip.h");

/// How clang's errors say that a part of ROCm is missing.
const NO_LIBRARIES: &str = "cannot find ROCm device library";
const NO_HEADERS: [&str; 2] = ["cannot find HIP runtime", "'hip/hip_runtime.h' file not found"];

const GET_LIBRARIES: &str = "install rocm-device-libs 6.4 from ROCm or conda-forge (Debian 12's is too old for gfx942), \
    and set HIP_DEVICE_LIB_PATH to its amdgcn/bitcode directory, which has ocml.bc";

#[derive(Clone, clap::Args)]
#[group(id = "clang-options")]
pub(super) struct Options {
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    define: Vec<OsString>,
    /// Search a directory for headers
    #[arg(short = 'I', value_name = "DIR")]
    include: Vec<OsString>,
    /// Keep source lines and variables' names: clang writes debug information, and IR is printed with its locations
    #[arg(short = 'g')]
    pub debug_info: bool,
    /// Pass an argument to clang, such as -O0 or -ffast-math; may be repeated
    #[arg(long, value_name = "ARG", allow_hyphen_values = true)]
    clang_arg: Vec<OsString>,
    /// The clang to run [default: the first of clang-22, clang-19 and clang on the PATH]
    #[arg(long, value_name = "PROGRAM")]
    clang: Option<PathBuf>,
}

pub(super) fn is_for_clang(path: &Path) -> bool {
    matches!(&*files::extension(path), "cl" | "hip")
}

/// One program, for one target.
struct Clang<'a> {
    program: PathBuf,
    /// For the files that we add to the input.
    directory: tempfile::TempDir,
    target: &'a str,
    options: &'a Options,
}

impl Options {
    /// The IR of a source file. What clang says about that goes to standard error.
    #[inline(never)]
    pub fn translate(&self, path: &Path, target: Option<&str>) -> Result<Vec<u8>> {
        let name = files::name_of(path);
        if target.map(Vendor::of_target) == Some(Vendor::Nvidia) {
            bail!(
                Loc::UNKNOWN,
                "{name}: for an NVPTX target, give the LLVM IR that clang writes for nvptx64"
            );
        }
        let found = || PROGRAMS.iter().find_map(|program| which::which(program).ok());
        let Some(program) = self.clang.clone().or_else(found) else {
            bail!(Loc::UNKNOWN, "{name} needs clang, and none of {} is on the PATH", PROGRAMS.join(", "));
        };
        let directory = tempfile::tempdir().map_err(|error| {
            Diagnostic::error(Loc::UNKNOWN, format!("cannot make a temporary directory: {error}"))
        })?;
        let clang = Clang { program, directory, target: target.unwrap_or(Chip::GFX942.name), options: self };
        let is_hip = files::extension(path) == "hip";
        let mut output = match is_hip {
            true => clang.translate_with(clang.hip()?, HIP_ADDITIONS, None, path)?,
            false => clang.translate(clang.opencl(), path)?,
        };
        if !is_hip && fails_with(&output, NO_LIBRARIES) {
            if !Path::new(LIBCLC).exists() {
                bail!(Loc::UNKNOWN, "{name} needs OpenCL's builtins: install libclc, or {GET_LIBRARIES}");
            }
            let mut command = clang.opencl();
            // libclc's triple is spelled a little differently.
            command.args(["-nogpulib", "-Wno-linker-warnings"]);
            output = clang.translate_with(command, LIBCLC_OVERRIDES, Some(Path::new(LIBCLC)), path)?;
        }
        report(&String::from_utf8_lossy(&output.stderr));
        if NO_HEADERS.iter().any(|error| fails_with(&output, error)) {
            bail!(Loc::UNKNOWN, "{name} needs HIP's headers: install libamdhip64-dev, or set ROCM_PATH");
        }
        if fails_with(&output, NO_LIBRARIES) {
            bail!(Loc::UNKNOWN, "{name} needs ROCm's device libraries for {}: {GET_LIBRARIES}", clang.target);
        }
        if !output.status.success() {
            bail!(Loc::UNKNOWN, "{} could not compile {name} ({})", clang.program.display(), output.status);
        }
        Ok(output.stdout)
    }
}

fn fails_with(output: &Output, error: &str) -> bool {
    !output.status.success() && String::from_utf8_lossy(&output.stderr).contains(error)
}

/// The lines of LLVM IR without comments and debug information, and with each function's names numbered as they come.
fn code_of(text: &str) -> impl Iterator<Item = String> {
    let varying =
        Regex::new(r",? !dbg !\d+|!\d+| +; preds = .*|%([-\w.$]+)|^([-\w.$]+):").expect("it is valid");
    let mut numbers = HashMap::new();
    let is_code = |line: &&str| !line.trim_start().starts_with(['!', ';', '#']);
    text.lines().filter(is_code).map(move |line| {
        if line.starts_with("define ") {
            numbers.clear();
        }
        let number = |found: &Captures<'_>| {
            let (name, next) = (found.get(1).or(found.get(2)), numbers.len());
            name.map(|name| format!("%{}", numbers.entry(name.as_str().to_owned()).or_insert(next)))
                .unwrap_or_default()
        };
        varying.replace_all(line, number).into_owned()
    })
}

impl Clang<'_> {
    fn opencl(&self) -> Command {
        self.for_language("cl")
    }

    fn for_language(&self, language: &str) -> Command {
        let mut command = Command::new(&self.program);
        command.args(["-x", language, "--target=amdgcn-amd-amdhsa", &format!("-mcpu={}", self.target)]);
        command
    }

    fn hip(&self) -> Result<Command> {
        let mut command = Command::new(&self.program);
        command.args(["-x", "hip", "--offload-device-only", "--no-gpu-bundle-output"]);
        // Else a symbol is named by a hash of the arguments, and no two runs give the same object.
        command.arg("-fuse-cuid=none");
        command
            .args([&format!("--offload-arch={}", self.target), "-include"])
            .arg(self.file("hip.h", HIP_MACROS)?);
        Ok(command)
    }

    fn file(&self, name: &str, text: &str) -> Result<PathBuf> {
        let path = self.directory.path().join(name);
        files::write(&path, text.as_bytes()).map(|()| path)
    }

    fn run(&self, command: &mut Command) -> Result<Output> {
        let failure = |error| format!("cannot run {}: {error}", self.program.display());
        command.stdin(Stdio::null()).output().map_err(|error| Diagnostic::error(Loc::UNKNOWN, failure(error)))
    }

    /// The user's arguments come last, so that they win.
    fn translate(&self, mut command: Command, path: &Path) -> Result<Output> {
        command.args(["-O3", "-S", "-emit-llvm", "-o", "-"]);
        command.args(self.options.debug_info.then_some("-g"));
        for (flag, values) in [("-D", &self.options.define), ("-I", &self.options.include)] {
            command
                .args(values.iter().map(|value| [flag.as_ref(), &**value].into_iter().collect::<OsString>()));
        }
        // clang passes the bare name on to itself, and there an `@` asks for a file of options.
        if path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"@")) {
            bail!(Loc::UNKNOWN, "{}: clang cannot read a file whose name starts with '@'", path.display());
        }
        // The `./` keeps any other path from being taken for an option.
        let is_special =
            path.as_os_str().as_encoded_bytes().first().is_some_and(|first| b"-@".contains(first));
        command.args(&self.options.clang_arg).arg(Path::new(if is_special { "." } else { "" }).join(path));
        let mut output = self.run(&mut command)?;
        if self.options.debug_info && output.status.success() {
            output.stdout = self.with_named_parts(command, &output.stdout).unwrap_or(output.stdout);
        }
        Ok(output)
    }

    /// The same IR as `command` gave, in which the parts of arrays and structs have kept their variables' names.
    ///
    /// clang marks each variable with its address space, and LLVM forgets a variable so marked when it splits it up.
    /// So this optimises the front end's output without the marks. `None` if that gives other code.
    fn with_named_parts(&self, mut command: Command, optimised: &[u8]) -> Option<Vec<u8>> {
        let optimised = str::from_utf8(optimised).ok()?;
        if !["DW_TAG_array_type", "DW_TAG_structure_type", "DW_TAG_class_type"]
            .iter()
            .any(|it| optimised.contains(it))
        {
            return None;
        }
        let is_hip = command.get_args().any(|argument| argument == "--offload-device-only");
        let raw = self.run(command.args(["-Xclang", "-disable-llvm-passes"])).ok()?.stdout;
        let marks = Regex::new(r"DW_OP_constu, \d+, DW_OP_swap, DW_OP_xderef(, )?").expect("it is valid");
        let unmarked = self.file("unmarked.ll", &marks.replace_all(str::from_utf8(&raw).ok()?, "")).ok()?;
        let mut optimise = self.for_language("ir");
        optimise.args(["-nogpulib", "-O3", "-S", "-emit-llvm", "-o", "-"]);
        if is_hip {
            optimise.args(["-mllvm", "-amdgpu-internalize-symbols"]);
        }
        let named = self.run(optimise.args(&self.options.clang_arg).arg(unmarked)).ok()?.stdout;
        let is_same = code_of(str::from_utf8(&named).ok()?).eq(code_of(optimised));
        is_same.then_some(named)
    }

    /// Also links the functions of an OpenCL text, and then those that are still missing from a library.
    fn translate_with(
        &self,
        mut command: Command,
        text: &str,
        library: Option<&Path>,
        path: &Path,
    ) -> Result<Output> {
        let source = self.file("builtins.cl", text)?;
        let bitcode = source.with_extension("bc");
        let flags = [
            "-nogpulib",
            "-O3",
            "-Xclang",
            "-mcode-object-version=none",
            "-Xclang",
            "-disable-llvm-passes",
            "-c",
            "-emit-llvm",
            "-o",
        ];
        let output = self.run(self.opencl().args(flags).args([&bitcode, &source]))?;
        if !output.status.success() {
            return Ok(output);
        }
        for library in [&*bitcode].into_iter().chain(library) {
            command.args(["-Xclang", "-mlink-builtin-bitcode", "-Xclang"]).arg(library);
        }
        self.translate(command, path)
    }
}
