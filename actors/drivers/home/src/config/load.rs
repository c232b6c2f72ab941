//! Reads `config.yaml`.

use muster_events::Problem;

use super::Config;
use crate::Home;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Loaded {
    pub config: Config,
    /// One line each, naming the file and line.
    pub warnings: Vec<String>,
}

impl Config {
    /// A missing file gives the defaults.
    pub fn load(home: &Home) -> Result<Loaded, Problem> {
        let file = home.config_file();
        let problem = Problem::new(format!("Cannot load {}", file.display()));
        let config = match std::fs::read_to_string(&file) {
            Ok(text) => serde_saphyr::from_str(&text).map_err(|error| problem.because(error))?,
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Self::default(),
            Err(error) => return Err(problem.because(error)),
        };
        Ok(Loaded { config, warnings: Vec::new() })
    }
}
