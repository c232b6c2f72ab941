//! What a holder says, hears and leaves on disk, as it was released.

use muster_frozen::json;

use crate::protocol::{Capture, Exited, Hello, Numbered, Reply, Request, Shown, Spec};
use crate::screen::Screen;
use crate::{Size, Typed, folder};

#[test]
fn a_holders_messages() {
    json::<Spec>("holder-spec");
    json::<Request>("holder-request");
    json::<Hello>("holder-hello");
    json::<Numbered>("holder-signal");
    json::<Reply>("holder-reply");
    json::<Shown>("holder-shown");
}

#[test]
fn a_terminals_files() {
    json::<folder::Start>("terminal-start");
    json::<Exited>("terminal-exit");
    json::<Capture>("terminal-capture");
    json::<Typed>("terminal-typed");
    json::<Screen>("recording-screen");
    json::<Size>("recording-resize");
}
