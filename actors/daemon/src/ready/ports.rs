//! Finds ranges of ports that no workspace has and nothing listens on.

use std::io::ErrorKind;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, TcpListener};
use std::sync::Mutex;

use muster_events::{Ports, State, WorkspaceId};
use muster_home::PortsConfig;

/// Enough for the journal to find one, though other workspaces are being made at the same moment.
const CANDIDATES_MAX: usize = 8;
const LOOPBACKS: [IpAddr; 2] = [IpAddr::V4(Ipv4Addr::LOCALHOST), IpAddr::V6(Ipv6Addr::LOCALHOST)];

/// The search starts at a place that the workspace's name decides, so one that is made again
/// usually gets the same ports, and two homes on one machine seldom do.
pub fn free(state: &State, id: &WorkspaceId, config: PortsConfig) -> Vec<Ports> {
    // One search would take the ports that another is trying for used.
    static SEARCH: Mutex<()> = Mutex::new(());
    let _alone = SEARCH.lock();
    let PortsConfig { first, last, count } = config;
    let ranges = (last + 1 - first) / count;
    let hash = blake3::hash(id.as_str().as_bytes());
    let start = hash.as_bytes()[..4].iter().fold(0, |sum, byte| sum << 8 | u64::from(*byte));
    let range = |step: u64| {
        let first = first + (start + step) % ranges * count;
        Some(Ports { first: first.try_into().ok()?, last: (first + count - 1).try_into().ok()? })
    };
    let is_free =
        |ports: &Ports| !state.ports_are_taken(*ports) && (ports.first..=ports.last).all(is_unused);
    (0..ranges).filter_map(range).filter(is_free).take(CANDIDATES_MAX).collect()
}

/// Any other error means that the machine lacks that kind of address.
fn is_unused(port: u16) -> bool {
    !LOOPBACKS.iter().any(|address| {
        TcpListener::bind((*address, port)).is_err_and(|error| {
            matches!(error.kind(), ErrorKind::AddrInUse | ErrorKind::PermissionDenied)
        })
    })
}
