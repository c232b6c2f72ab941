//! A repository's own config file. Whoever can commit writes it, so it counts only once approved.

use std::path::Path;

use muster_events::Problem;

use super::Provisions;
use crate::yaml::{Document, Source};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProjectFile {
    pub text: String,
    /// Names exactly this text, and is what a person approves.
    pub digest: String,
    /// Or what is wrong with the text.
    pub provisions: Result<Provisions, Problem>,
    pub warnings: Vec<String>,
}

impl ProjectFile {
    pub const PATH: &str = ".muster/config.yaml";

    /// `None` if the checkout has no such file, or an empty one. It is read once, so what was
    /// approved is what is used.
    pub fn read(checkout: &Path) -> Result<Option<Self>, Problem> {
        let file = checkout.join(Self::PATH);
        // A link could lead to a device, or to a private file for an error to quote.
        let is_plain = |path: &Path| path.symlink_metadata().is_ok_and(|it| !it.is_symlink());
        if !file.is_file() || !file.ancestors().take(2).all(is_plain) {
            return Ok(None);
        }
        let text = Source::read(&file)?.text;
        if text.trim().is_empty() {
            return Ok(None);
        }
        let mut warnings = Vec::new();
        let provisions = Document::parse(&file, &text).and_then(|document| {
            let provisions: Provisions = document.read(&document.root)?;
            provisions
                .check(&document.root)
                .map_err(|(at, remark)| document.problem(at, remark))?;
            warnings = document.into_warnings();
            Ok(provisions)
        });
        let digest = blake3::hash(text.as_bytes()).to_hex().to_string();
        Ok(Some(Self { text, digest, provisions, warnings }))
    }
}
