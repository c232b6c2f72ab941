//! Reads a program's word on its own state: `OSC 7501 ; state=S[:kind=K][:msg=BASE64] ST`.

use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use muster_events::limits::EVIDENCE_CHARS_MAX;
use muster_events::{Source, one_line};

use crate::protocol::{Report, Reported};

/// `None` without a known state. Unknown fields are skipped.
pub fn parse(fields: &[u8]) -> Option<Report> {
    let fields = str::from_utf8(fields).ok()?;
    let field = |name| fields.split(':').find_map(|it| it.strip_prefix(name)?.strip_prefix('='));
    let state = match field("state")? {
        "idle" => Reported::Idle,
        "working" => Reported::Working,
        "blocked" => Reported::Blocked,
        "done" => Reported::Done,
        "error" => Reported::Error,
        "clear" => Reported::Clear,
        _ => return None,
    };
    let tidy = |text: &str| Some(one_line(text, EVIDENCE_CHARS_MAX)).filter(|it| !it.is_empty());
    let message = field("msg")
        .and_then(|encoded| BASE64_STANDARD_NO_PAD.decode(encoded.trim_end_matches('=')).ok())
        .and_then(|bytes| tidy(&String::from_utf8_lossy(&bytes)));
    Some(Report { state, source: Source::Terminal, kind: field("kind").and_then(tidy), message })
}
