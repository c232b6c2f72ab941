//! Launching, exiting and stopping.

use super::*;
use crate::Error;

#[test]
fn racing_and_repeated_launches_run_the_child_once() {
    let session = Session::new("echo $$ >>runs; exec cat");
    assert!(!crate::was_launched(&session.dir));
    let launched = std::thread::scope(|scope| {
        [(); 4].map(|()| scope.spawn(|| session.launch().unwrap())).map(|it| it.join().unwrap())
    });
    assert_eq!(launched, [session.launch().unwrap(); 4]);
    assert_eq!(session.pid_in("runs"), launched[0].pid);
}

#[test]
fn a_killed_holder_is_lost_and_its_leftovers_can_be_ended() {
    let session =
        Session::new("(trap '' HUP; exec sh -c 'echo $$ >left; exec sleep 600') & read _");
    let launched = session.launch().unwrap();
    let left = session.pid_in("left");
    kill(launched.holder_pid, rustix::process::Signal::KILL);
    wait_until_ended(launched.holder_pid);
    wait_until_ended(launched.pid);
    // Its first thread is a zombie before the last one has closed the socket.
    wait_for(|| crate::is_alive(&session.dir), |is_alive| !is_alive);
    assert!(session.launch().unwrap_err().is_lost());
    assert!(crate::read(&session.dir, None).unwrap_err().is_lost());
    assert_eq!(crate::final_exit(&session.dir), None);

    assert!(is_running(left));
    crate::end_leftovers(&session.dir);
    assert!(!is_running(left));
}

#[test]
fn a_program_that_cannot_run_is_a_clear_error_every_time() {
    for (program, reason) in [("no-such-program", "not found"), ("/dev/null", "Permission denied")]
    {
        let mut session = Session::new("");
        session.spec.argv = vec![program.to_owned()];
        for _ in 0..2 {
            let error = session.launch().unwrap_err().to_string();
            assert!(error.contains(program) && error.contains(reason), "{error}");
        }
    }
    let mut session = Session::new("true");
    session.spec.cwd.push("gone");
    assert!(session.launch().unwrap_err().to_string().contains("there is no folder"));

    let session = Session::new("true");
    let error = crate::launch(Path::new("/no/muster"), &session.dir, &session.spec).unwrap_err();
    assert!(matches!(error, Error::Launch { .. }) && !crate::was_launched(&session.dir), "{error}");
}

#[test]
fn the_last_output_and_the_exit_outlast_the_holder() {
    let session = Session::new("seq 5000; printf '\\033[?2026hlast'; exit 3");
    let launched = session.launch().unwrap();
    let exited = session.exit();
    assert_eq!((exited.code, exited.signal, exited.engaged), (Some(3), None, false));
    Watcher::open(&session.dir).0.until(|signal| *signal == Signal::Exited(exited));
    assert!(matches!(crate::press(&session.dir, &[Key::ENTER.into()]), Err(Error::Refused(_))));
    let live = crate::read(&session.dir, Some(6000)).unwrap();
    assert!(live.starts_with("1\n2\n") && live.ends_with("\n5000\nlast"));

    session.tell(Request::Release);
    wait_until_ended(launched.holder_pid);
    assert_eq!(crate::read(&session.dir, Some(6000)).unwrap(), live);
    assert_eq!(crate::read(&session.dir, Some(2)).unwrap(), "5000\nlast");
    let mut viewer = session.view(80, 24);
    assert!(viewer.pump().changed && viewer.is_gone());
    assert!(viewer.screen().text().ends_with("last"));
    assert_eq!(crate::Scrollback::read(&session.dir).unwrap().rows.len(), 4961);
}

#[test]
fn a_release_is_ignored_while_the_child_runs() {
    let session = Session::run("exec cat");
    session.tell(Request::Release);
    session.type_text("here");
    session.shows("here");
}

#[test]
fn a_stop_is_announced_once_even_a_stubborn_tree_has_ended() {
    let session =
        Session::run("(sh -c 'trap \"\" HUP TERM; echo $$ >deaf; exec sleep 600' &); exec cat");
    let deaf = session.pid_in("deaf");
    session.tell(Request::Stop);
    assert_eq!(session.exit().signal, Some(libc::SIGHUP));
    assert!(!is_running(deaf));
}

#[test]
#[cfg(target_os = "linux")]
fn a_stop_ends_what_an_exited_child_detached_but_no_daemon() {
    let session = Session::run(
        "echo 'echo $$ >$1; read _ <fifo' >daemon; mkfifo fifo
         setsid sh daemon server & setsid sh daemon run & read _",
    );
    let (server, daemon) = (session.pid_in("server"), session.pid_in("run"));
    session.type_text("\r");
    session.exit();
    assert!(is_running(server));
    session.tell(Request::Stop);
    wait_until_ended(server);
    drop(session);
    assert!(is_running(daemon));
    kill(daemon, rustix::process::Signal::KILL);
}

#[test]
fn a_holder_whose_folder_is_deleted_ends_with_its_child() {
    let session = Session::new("exec sleep 600");
    let launched = session.launch().unwrap();
    fs::remove_dir_all(&session.dir).unwrap();
    wait_until_ended(launched.holder_pid);
    assert!(!is_running(launched.pid));
}
