//! Tells which side to update when the daemon is another version of muster.

use muster_events::protocol::DaemonStatus;

const OWN: &str = env!("CARGO_PKG_VERSION");

/// What to do about it, if the daemon's version is not this program's.
pub fn version_advice(daemon: &DaemonStatus) -> Option<String> {
    advice(&daemon.version, OWN)
}

fn advice(daemon: &str, own: &str) -> Option<String> {
    // A pre-release comes before its release.
    let rank = |version: &str| {
        let release = version.split('-').next().unwrap_or(version);
        let numbers: Vec<u64> = release.split('.').map(|it| it.parse().unwrap_or(0)).collect();
        (numbers, release == version, version.to_owned())
    };
    (daemon != own).then(|| match rank(daemon) < rank(own) {
        true => format!(
            "The daemon is older than this muster, {own}. Run `muster daemon restart`; sessions \
             run on."
        ),
        false => format!("This muster, {own}, is older than the daemon. Update it."),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_older_side_is_named() {
        assert_eq!(advice("0.1.0", "0.1.0"), None);
        for (older, newer) in [("0.9.0", "0.10.0"), ("0.9.9", "1.0.0"), ("1.0.0-rc.1", "1.0.0")] {
            assert!(advice(older, newer).unwrap().starts_with("The daemon is older"));
            assert!(advice(newer, older).unwrap().ends_with("Update it."));
        }
    }
}
