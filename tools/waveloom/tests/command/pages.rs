//! Runs the examples on a page of the manual. The tutorial's crate uses this too, with its own program.

use std::fs;
use std::path::Path;
use std::process::Command;

pub fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// For a page that quotes files of the repository.
pub fn assert_quoted(path: &Path, text: &str) {
    assert!(read(path).contains(text), "the manual misquotes {}:\n{text}", path.display());
}

/// Goes through the page's fenced blocks. One that names a file after its language goes to `on_file`. In a `console`
/// block each command, run in `directory`, must print the lines below it.
pub fn check_page(page: &Path, program: &Path, directory: &Path, on_file: fn(&Path, &str)) {
    for block in read(page).split("```").skip(1).step_by(2) {
        let (heading, text) = block.split_once('\n').unwrap();
        match heading.split_once(' ') {
            Some((_, file)) => on_file(&directory.join(file), text),
            None if heading == "console" => {
                text.split("$ ").skip(1).for_each(|example| check_command(example, program, directory));
            }
            None => panic!("{} has a block that is neither a file nor a command:\n{text}", page.display()),
        }
    }
}

/// The program answers to `waveloom` and to its own name.
fn check_command(example: &str, program: &Path, directory: &Path) {
    let (command, expected) = example.split_once('\n').unwrap();
    let name = program.file_name().unwrap().display();
    let script = format!(r#"waveloom() {{ "$0" "$@"; }}; {name}() {{ "$0" "$@"; }}; exec 2>&1; {command}"#);
    let output =
        Command::new("sh").args(["-c", &script]).arg(program).current_dir(directory).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), expected, "{command}");
}
