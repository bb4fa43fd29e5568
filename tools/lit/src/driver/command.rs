//! The syntax of a RUN line: pipelines of commands, with quoting and redirection.

use super::substitution::Substitutions;
use super::{Grammar, Rule};
use pest::Parser;
use pest::error::InputLocation;
use pest::iterators::Pair;

pub struct Pipeline {
    /// It runs only if the success of what came before equals this: `&&`, `||`, or `None` for always.
    pub after: Option<bool>,
    pub commands: Vec<Command>,
    /// For the log.
    pub text: String,
}

#[derive(Default)]
pub struct Command {
    pub words: Vec<Word>,
    pub redirections: Vec<Redirection>,
}

pub struct Word {
    pub text: String,
    /// The word as a file pattern, if it has an unquoted `*` or `?`.
    pub glob: Option<String>,
}

#[derive(Clone, Copy)]
pub enum Stream {
    Output,
    Error,
}

pub enum Redirection {
    Read(String),
    Write {
        stream: Stream,
        path: String,
        append: bool,
    },
    /// The stream goes wherever the other one goes now.
    Merge(Stream),
}

/// Parses a line whose macros are expanded, and fills in its paths.
pub fn parse(line: &str, substitutions: &Substitutions) -> Result<Vec<Pipeline>, String> {
    let pairs = Grammar::parse(Rule::command_line, line).map_err(|error| {
        let (InputLocation::Pos(position) | InputLocation::Span((position, _))) = error.location;
        match &line[position..] {
            "" => "the command is unfinished".to_string(),
            rest => format!("cannot read the command at `{}`", &rest[..rest.floor_char_boundary(30)]),
        }
    })?;
    let mut pipelines = Vec::new();
    let mut after = None;
    for pair in pairs {
        if pair.as_rule() == Rule::pipeline {
            let text = substitutions.fill_paths(pair.as_str().trim(), str::to_string);
            let commands = pair.into_inner().map(|command| parse_command(command, substitutions)).collect();
            pipelines.push(Pipeline { after, commands, text });
        } else {
            after = (pair.as_str() != ";").then_some(pair.as_str() == "&&");
        }
    }
    Ok(pipelines)
}

fn parse_command(pair: Pair<Rule>, substitutions: &Substitutions) -> Command {
    let mut command = Command::default();
    for part in pair.into_inner() {
        let stream = if part.as_str().starts_with('2') { Stream::Error } else { Stream::Output };
        match part.as_rule() {
            Rule::word => command.words.push(parse_word(part, substitutions)),
            Rule::merge => command.redirections.push(Redirection::Merge(stream)),
            _ => {
                let mut children = part.into_inner();
                let (operator, target) =
                    children.next().zip(children.next()).expect("the grammar requires both");
                let (operator, path) = (operator.as_str(), parse_word(target, substitutions).text);
                command.redirections.push(match operator {
                    "<" => Redirection::Read(path),
                    _ => Redirection::Write { stream, path, append: operator.ends_with(">>") },
                });
                if operator.starts_with('&') {
                    command.redirections.push(Redirection::Merge(Stream::Error));
                }
            }
        }
    }
    command
}

fn parse_word(pair: Pair<Rule>, substitutions: &Substitutions) -> Word {
    let (mut text, mut glob, mut is_glob) = (String::new(), String::new(), false);
    for part in pair.into_inner() {
        let filled = substitutions.fill_paths(part.as_str(), str::to_string);
        if part.as_rule() == Rule::bare && part.as_str().contains(['*', '?']) {
            is_glob = true;
            glob.push_str(&substitutions.fill_paths(part.as_str(), glob::Pattern::escape));
        } else {
            glob.push_str(&glob::Pattern::escape(&filled));
        }
        text.push_str(&filled);
    }
    Word { text, glob: is_glob.then_some(glob) }
}
