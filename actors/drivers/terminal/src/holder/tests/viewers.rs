//! Viewers, and `attach` inside a second holder that plays the user's terminal.

use super::*;
use crate::ViewerEvent;
use crate::input::{KeyCode, Modifiers};
use crate::screen::{CursorShape, HostColors, MouseMode, Rgb, Screen};

#[track_caller]
fn pump_until(viewer: &mut Viewer, is_done: impl Fn(&Screen) -> bool) {
    let look = || {
        viewer.pump();
        viewer.screen().clone()
    };
    wait_for(look, is_done);
}

#[test]
fn only_the_viewer_in_use_sets_the_size() {
    let session = Session::run("while read _; do stty size; done");
    let mut working = session.view(160, 40);
    pump_until(&mut working, |screen| screen.cursor.visible);
    let mut idle = session.view(40, 20);
    idle.resize(Size::new(50, 25));
    idle.send(Input::Focus(true)).unwrap();
    pump_until(&mut idle, |screen| screen.size() == Size::new(160, 40));
    session.type_text("\r");
    session.shows("40 160");

    idle.send(Key::ENTER.into()).unwrap();
    session.shows("25 50");
    working.claim();
    pump_until(&mut idle, |screen| {
        screen.size() == Size::new(160, 40) && screen.text().contains("25 50")
    });
    drop(working);
    pump_until(&mut idle, |screen| screen.size() == Size::new(50, 25));
}

#[test]
fn a_terminal_grows_no_further_than_its_limit() {
    let session = Session::run("while read _; do stty size; done");
    let mut viewer = session.view(2000, 600);
    pump_until(&mut viewer, |screen| screen.size() == Size::new(1000, 500));
    viewer.send(Key::ENTER.into()).unwrap();
    session.shows("500 1000");
}

#[test]
fn a_stalled_viewer_stalls_nothing_and_then_sees_the_present() {
    // Each key makes a frame that is larger than a socket's buffer.
    let session = Session::run(
        "stty -echo; while read n; do yes \"$(printf '\\033[31m%s\\033[32mx' $n)\" | head -n 9000 | tr -d '\\n'
         echo; echo done $n.; done",
    );
    let mut stalled = session.view(200, 100);
    pump_until(&mut stalled, |screen| screen.cursor.visible);
    for round in 0..9 {
        session.type_text(&format!("{round}\r"));
        session.shows(&format!("done {round}."));
    }
    let mut updates = 0;
    let look = || {
        updates += usize::from(stalled.pump().changed);
        stalled.screen().text()
    };
    wait_for(look, |text| text.contains("done 8."));
    assert!(updates < 9, "{updates}");
}

#[test]
fn a_viewer_gives_its_colours_and_gets_bells_copies_and_unfinished_frames() {
    let session = Session::run(
        "read _; stty raw -echo; printf '\\007\\033]52;c;aGk=\\007\\033]11;?\\007'
         head -c 24 | tr -d '\\007\\033'; printf '\\033[?2026h unfinished'; exec cat",
    );
    let mut viewer = session.view(80, 24);
    viewer.set_colors(HostColors { foreground: None, background: Some(Rgb(1, 2, 3)) });
    viewer.send(Key::ENTER.into()).unwrap();
    let mut events = Vec::new();
    let look = || {
        events.extend(viewer.pump().events);
        (viewer.screen().text(), events.len())
    };
    wait_for(look, |(text, events)| {
        text.ends_with("]11;rgb:0101/0202/0303 unfinished") && *events == 2
    });
    assert!(events.contains(&ViewerEvent::Bell));
    assert!(events.contains(&ViewerEvent::Clipboard("hi".to_owned())));
}

/// A terminal that runs `attach`, and then says whether its settings are as they were.
fn attach_to(inner: &Session) -> (Session, Viewer) {
    let mut outer = Session::new(
        "before=$(stty -g); sh -c 'echo $$ >pid; exec \"$0\" \"$1\" --exact --nocapture' \"$0\" \"$1\"
         [ \"$before\" = \"$(stty -g)\" ] && echo restored; exec cat",
    );
    let binary = std::env::current_exe().unwrap().display().to_string();
    outer.spec.argv.extend([binary, ENTRY.to_owned()]);
    outer.spec.env.push((ATTACH.to_owned(), inner.dir.display().to_string()));
    outer.launch().unwrap();
    let mut window = outer.view(100, 30);
    pump_until(&mut window, |screen| screen.text().contains("ready"));
    (outer, window)
}

fn assert_restored(window: &mut Viewer, outcome: &str) {
    pump_until(window, |screen| screen.text().contains("restored"));
    let (screen, fresh) = (window.screen(), crate::Emulator::new(Size::HEADLESS).screen());
    assert!(screen.text().contains(outcome), "{}", screen.text());
    assert_eq!(screen.modes, fresh.modes);
    assert_eq!((screen.cursor.visible, screen.cursor.shape), (true, CursorShape::Default));
}

#[test]
fn attach_passes_keys_and_pastes_and_leaves_on_the_leader() {
    let inner = Session::run("stty raw -echo; printf '\\033[?2004h\\033[>1uready'; exec cat >got");
    let (outer, mut window) = attach_to(&inner);
    let text = "line ]]q\n\n".repeat(1000);
    window.send(Key::new(KeyCode::Enter, Modifiers::SHIFT).into()).unwrap();
    window.send(Input::Paste(text.clone())).unwrap();
    let got = || fs::read_to_string(inner.home.path().join("got")).unwrap_or_default();
    wait_for(got, |got| got.ends_with("\x1b[201~"));
    outer.type_text("a]]]b]];]]q");
    assert_restored(&mut window, "Ok(Left)");
    wait_for(got, |got| *got == format!("\x1b[13;2u\x1b[200~{text}\x1b[201~a]]b]];"));
}

#[test]
fn attach_mirrors_modes_and_puts_them_back_on_a_signal_or_an_exit() {
    let inner = Session::run("printf '\\033[?1003h\\033[6 qready'; read _; exit 4");
    let (outer, mut window) = attach_to(&inner);
    pump_until(&mut window, |screen| {
        (screen.modes.mouse, screen.cursor.shape) == (MouseMode::Motion, CursorShape::Bar)
    });
    window.resize(Size::new(90, 20));
    wait_for(|| crate::screen_now(&inner.dir).unwrap().size(), |size| *size == Size::new(90, 20));
    kill(outer.pid_in("pid"), rustix::process::Signal::TERM);
    assert_restored(&mut window, "Ok(Left)");

    let (outer, mut window) = attach_to(&inner);
    outer.type_text("\r");
    assert_restored(&mut window, "code: Some(4)");
}
