//! `waveloom reference`.

use std::fs;
use std::path::PathBuf;

use waveloom_core::Context;
use waveloom_core::diagnostic::suggestion;
use waveloom_core::pass::Registry;

use super::rules::RuleOptions;
use super::{Failure, Outcome, about, files};
use crate::reference;

/// Print the reference of dialects, passes and rules, as Markdown
#[derive(clap::Args)]
pub struct Args {
    /// A dialect, an op, a pass with its rules, or `passes` [default: every dialect, and `passes`]
    #[arg(value_name = "TOPIC")]
    topics: Vec<String>,
    /// Write each page to TOPIC.md in this directory
    #[arg(short, value_name = "DIR")]
    output: Option<PathBuf>,
    #[command(flatten)]
    pub(super) rules: RuleOptions,
}

pub fn run(context: &Context, registry: &Registry, args: &Args) -> Outcome {
    let topics = if args.topics.is_empty() { reference::main_topics(context) } else { args.topics.clone() };
    let page = |topic: &String| {
        reference::page(context, registry, topic).ok_or_else(|| {
            let hint = suggestion(topic, reference::all_topics(context, registry));
            Failure::Usage(format!("'{topic}' is not a dialect, an op or a pass{hint}"))
        })
    };
    let pages = topics.iter().map(page).collect::<Outcome<Vec<String>>>()?;
    let Some(directory) = &args.output else {
        return Ok(files::print(pages.join("\n").as_bytes())?);
    };
    fs::create_dir_all(directory).map_err(|error| about(directory, error))?;
    for (topic, page) in topics.iter().zip(pages) {
        files::write(&directory.join(format!("{topic}.md")), page.as_bytes())?;
    }
    Ok(())
}
