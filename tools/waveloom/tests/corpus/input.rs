//! A file to compile, with its launches.

use std::fs;
use std::path::{Path, PathBuf};

use libtest_mimic::Failed;
use waveloom::{CompileOptions, Compiler, Context, Language, Unit};

pub struct Input {
    pub name: String,
    pub language: Language,
    pub path: PathBuf,
    /// Each `NAME.launch.json` and `NAME.N.launch.json`, by what comes before `.launch.json`.
    pub launches: Vec<(String, PathBuf)>,
}

impl Input {
    /// In order of name; none if there is no such directory.
    pub fn all_in(directory: &Path) -> Vec<Input> {
        let entries = fs::read_dir(directory).into_iter().flatten();
        let mut files: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        files.sort();
        let input = |file: &String| {
            let (name, language) = match file.rsplit_once('.')? {
                (name, "ll") => (name.to_owned(), Language::LlvmIr),
                (name, "mlir") => (name.to_owned(), Language::Mlir),
                _ => return None,
            };
            let prefix = format!("{name}.");
            let own = files[files.partition_point(|file| *file < prefix)..].iter();
            let launches = own.take_while(|file| file.starts_with(&prefix)).filter_map(|file| {
                Some((file.strip_suffix(".launch.json")?.to_owned(), directory.join(file)))
            });
            Some(Input { launches: launches.collect(), name, language, path: directory.join(file) })
        };
        files.iter().filter_map(input).collect()
    }

    /// Reads the file, and goes on from there. An error is rendered with its location.
    pub fn with_module<T>(
        &self,
        options: CompileOptions,
        work: impl FnOnce(&Context, &mut Compiler<'_>, Unit) -> waveloom::Result<T>,
    ) -> Result<T, Failed> {
        with_module(
            &self.path.to_string_lossy(),
            fs::read_to_string(&self.path)?,
            self.language,
            options,
            work,
        )
    }

    pub fn compile(&self, options: CompileOptions) -> Result<Vec<u8>, Failed> {
        self.with_module(options, |_, compiler, module| finish(compiler, module))
    }
}

/// Each text gets a context of its own, as it would in a process of its own.
pub fn with_module<T>(
    name: &str,
    text: String,
    language: Language,
    options: CompileOptions,
    work: impl FnOnce(&Context, &mut Compiler<'_>, Unit) -> waveloom::Result<T>,
) -> Result<T, Failed> {
    let context = waveloom::standard_context();
    let run = || {
        let mut compiler = Compiler::new(&context, &waveloom::standard_passes(), options)?;
        let module = compiler.read(context.add_source(name, text)?, language)?;
        work(&context, &mut compiler, module)
    };
    run().map_err(|error| error.render(&context).into())
}

pub fn finish(compiler: &mut Compiler<'_>, mut module: Unit) -> waveloom::Result<Vec<u8>> {
    compiler.lower(&mut module, waveloom::Level::Machine)?;
    compiler.encode(&module, |program| program.object())
}
