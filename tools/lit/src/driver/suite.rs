//! Suites: the `lit.toml` that configures one, and the search for its tests.

use super::test::Test;
use crate::source::{Error, Source};
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

const CONFIG_NAME: &str = "lit.toml";

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Config {
    /// How the names of test files end.
    suffixes: Vec<String>,
    /// The names of files and directories that are not searched.
    excludes: Vec<String>,
    /// Seconds for each test.
    timeout: NonZeroU32,
    /// Features that are always there.
    features: Vec<String>,
    /// Each is a feature if it is on the `PATH`.
    programs: Vec<String>,
    /// Each is the substitution `%{name}`, and a feature if it exists. A path starts from the suite's root,
    /// and may use `~` and `${VARIABLE:-default}`.
    directories: BTreeMap<String, String>,
    substitutions: BTreeMap<String, String>,
}

impl Default for Config {
    fn default() -> Self {
        Config {
            suffixes: [".mlir", ".ll", ".test"].map(String::from).into(),
            excludes: vec!["Inputs".into()],
            timeout: const { NonZeroU32::new(60).unwrap() },
            features: Vec::new(),
            programs: Vec::new(),
            directories: BTreeMap::new(),
            substitutions: BTreeMap::new(),
        }
    }
}

/// The tests under one `lit.toml`, and what this machine offers them.
pub(super) struct Suite {
    config: Config,
    root: PathBuf,
    pub features: BTreeSet<String>,
    /// The path for each `%{name}`.
    pub directories: Vec<(String, PathBuf)>,
}

impl Suite {
    /// A directory with no `lit.toml` gets the defaults.
    fn load(root: &Path) -> Result<Suite, Error> {
        let path = root.join(CONFIG_NAME);
        let mut config = Config::default();
        if path.is_file() {
            let source = Source::read(&path)?;
            config = toml::from_str(&source.text)
                .map_err(|error| source.error(error.span().unwrap_or_default(), error.message()))?;
        }
        if config.substitutions.contains_key("") {
            return Err(Error::new(format!("`{}` has a substitution with no name", path.display())));
        }
        let mut features: BTreeSet<String> = config.features.iter().cloned().collect();
        features.insert(format!("system-{}", std::env::consts::OS));
        features.extend(config.programs.iter().filter(|program| which::which(program).is_ok()).cloned());
        let mut directories = Vec::new();
        for (name, directory) in &config.directories {
            let directory = shellexpand::env(directory)
                .map_err(|error| Error::new(format!("`{}`: {error}", path.display())))?;
            let path = root.join(&*shellexpand::tilde(&directory));
            if path.is_dir() {
                features.insert(name.clone());
            }
            directories.push((format!("%{{{name}}}"), path));
        }
        Ok(Suite { config, root: root.into(), features, directories })
    }

    pub fn substitutions(&self) -> &BTreeMap<String, String> {
        &self.config.substitutions
    }

    pub fn time_limit(&self) -> Duration {
        Duration::from_secs(self.config.timeout.get().into())
    }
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
    let has_config = |directory: &Path| directory.join(CONFIG_NAME).is_file();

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
                || suite.config.suffixes.iter().any(|suffix| name.ends_with(suffix))
                    && entry.path().is_file();
            if wanted && !name.starts_with('.') && !suite.config.excludes.contains(&name) {
                pending.push((entry.path(), suite.clone(), outermost.clone()));
            }
        }
    }
    Ok(tests.into_values().collect())
}
