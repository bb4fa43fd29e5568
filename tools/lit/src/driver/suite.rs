//! Suites: the `lit.toml` that configures one, and the search for its tests.

use super::condition;
use super::test::Test;
use crate::Error;
use crate::source::Source;
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet};
use std::mem::take;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use toml::Spanned;

const CONFIG_NAME: &str = "lit.toml";

/// A setting that is left out keeps its default, or with `inherit` the value of the suite above.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Config {
    inherit: bool,
    name: Option<String>,
    suffixes: Option<Vec<String>>,
    excludes: Option<Vec<String>>,
    /// Seconds for each test.
    timeout: Option<NonZeroU32>,
    /// Features that are always there.
    features: Vec<String>,
    /// Each is a feature if it is on the `PATH`.
    programs: Vec<String>,
    requires: Vec<Spanned<String>>,
    path: Vec<Spanned<String>>,
    directories: BTreeMap<String, Spanned<String>>,
    substitutions: BTreeMap<String, String>,
    environment: BTreeMap<String, String>,
    tools: BTreeMap<String, Vec<String>>,
}

/// The tests under one `lit.toml`, and what this machine offers them.
pub(super) struct Suite {
    pub name: String,
    /// The directory that the names of tests start from.
    root: PathBuf,
    /// How the names of test files end.
    suffixes: Vec<String>,
    /// The names of files and directories that are not searched.
    excludes: Vec<String>,
    pub time_limit: Duration,
    pub features: BTreeSet<String>,
    /// A condition that every test needs, and that does not hold.
    pub unmet: Option<String>,
    /// The directories that lead the `PATH`.
    pub search_path: Vec<PathBuf>,
    /// Each is the substitution `%{name}`, and a feature if it exists.
    pub directories: BTreeMap<String, PathBuf>,
    pub substitutions: BTreeMap<String, String>,
    pub environment: BTreeMap<String, String>,
    /// The words that replace the name of a command.
    pub tools: BTreeMap<String, Vec<String>>,
}

impl Suite {
    pub fn with_defaults(root: &Path) -> Suite {
        Suite {
            name: root.file_name().unwrap_or(root.as_os_str()).to_string_lossy().into(),
            root: root.into(),
            suffixes: [".mlir", ".ll", ".test"].map(String::from).into(),
            excludes: vec!["Inputs".into()],
            time_limit: Duration::from_secs(60),
            features: [format!("system-{}", std::env::consts::OS)].into(),
            unmet: None,
            search_path: Vec::new(),
            directories: BTreeMap::new(),
            substitutions: BTreeMap::new(),
            environment: BTreeMap::new(),
            tools: BTreeMap::new(),
        }
    }

    /// A directory with no `lit.toml` gets the defaults.
    fn load(root: &Path) -> Result<Suite, Error> {
        if !has_config(root) {
            return Ok(Suite::with_defaults(root));
        }
        let source = Source::read(&root.join(CONFIG_NAME))?;
        let config: Config = toml::from_str(&source.text)
            .map_err(|error| source.error(error.span().unwrap_or_default(), error.message()))?;
        let complaint = |what| Error::new(format!("`{}` {what}", source.name));
        if config.substitutions.contains_key("") {
            return Err(complaint("has a substitution with no name"));
        }
        let mut suite = match root.ancestors().skip(1).find(|directory| has_config(directory)) {
            _ if !config.inherit => Suite::with_defaults(root),
            Some(above) => Suite::load(above)?,
            None => return Err(complaint("inherits, but there is no lit.toml above it")),
        };
        suite.apply(config, root, &source)?;
        Ok(suite)
    }

    fn apply(&mut self, config: Config, root: &Path, source: &Source) -> Result<(), Error> {
        let resolve = |path: &Spanned<String>| -> Result<PathBuf, Error> {
            let expanded =
                shellexpand::env(path.get_ref()).map_err(|error| source.error(path.span(), error))?;
            Ok(root.join(&*shellexpand::tilde(&expanded)))
        };
        self.name = config.name.unwrap_or(take(&mut self.name));
        self.suffixes = config.suffixes.unwrap_or(take(&mut self.suffixes));
        self.excludes = config.excludes.unwrap_or(take(&mut self.excludes));
        self.time_limit =
            config.timeout.map_or(self.time_limit, |limit| Duration::from_secs(limit.get().into()));
        self.substitutions.extend(config.substitutions);
        self.environment.extend(config.environment);
        self.tools.extend(config.tools);
        self.search_path.splice(..0, config.path.iter().map(resolve).collect::<Result<Vec<_>, _>>()?);
        self.features.extend(config.features);
        let exists = |program: &String| {
            self.search_path.iter().any(|directory| which::which(directory.join(program)).is_ok())
                || which::which(program).is_ok()
        };
        self.features.extend(config.programs.into_iter().filter(exists));
        for (name, directory) in config.directories {
            let path = resolve(&directory)?;
            self.features.extend(path.is_dir().then(|| name.clone()));
            self.directories.insert(name, path);
        }
        for conditions in &config.requires {
            let unmet = condition::find(conditions.get_ref(), false, &self.features)
                .map_err(|message| source.error(conditions.span(), message))?;
            self.unmet = self.unmet.take().or(unmet.map(String::from));
        }
        Ok(())
    }
}

fn has_config(directory: &Path) -> bool {
    directory.join(CONFIG_NAME).is_file()
}

/// Loads the tests at or under `paths`, in order of path. The nearest `lit.toml` above a test configures it.
pub fn discover(paths: &[PathBuf]) -> Result<Vec<Test>, Error> {
    let mut suites: BTreeMap<PathBuf, Arc<Suite>> = BTreeMap::new();
    let mut suite_at = |root: &Path| -> Result<Arc<Suite>, Error> {
        if !suites.contains_key(root) {
            suites.insert(root.into(), Arc::new(Suite::load(root)?));
        }
        Ok(suites[root].clone())
    };

    // Each entry is a path, its suite, and the directory that its name starts from.
    let mut pending = Vec::new();
    for path in paths {
        let path = path.canonicalize().map_err(|error| Error::io("find", path, error))?;
        let directory = if path.is_dir() { &path } else { path.parent().unwrap_or(&path) };
        let suite =
            suite_at(directory.ancestors().find(|directory| has_config(directory)).unwrap_or(directory))?;
        pending.push((path, suite.clone(), suite));
    }
    let mut tests = BTreeMap::new();
    while let Some((path, suite, outermost)) = pending.pop() {
        if !path.is_dir() {
            let name = path.strip_prefix(&outermost.root).unwrap_or(&path).display().to_string();
            tests.insert(path.clone(), Test::load(name, path, suite));
            continue;
        }
        let suite = if has_config(&path) { suite_at(&path)? } else { suite };
        let unreadable = |error| Error::io("read", &path, error);
        for entry in path.read_dir().map_err(unreadable)? {
            let entry = entry.map_err(unreadable)?;
            let name = entry.file_name().to_string_lossy().into_owned();
            // A link to a directory is not followed, so the search always ends.
            let wanted = entry.file_type().map_err(unreadable)?.is_dir()
                || suite.suffixes.iter().any(|suffix| name.ends_with(suffix)) && entry.path().is_file();
            if wanted && !name.starts_with('.') && !suite.excludes.contains(&name) {
                pending.push((entry.path(), suite.clone(), outermost.clone()));
            }
        }
    }
    Ok(tests.into_values().collect())
}
