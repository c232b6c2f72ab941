//! A replay's loop: the keyboard, and a timer while it plays.

use std::time::Instant;

use jiff::Zoned;
use muster_client::{History, Home, ReplayStart};
use muster_events::Problem;
use muster_home::Config;
use muster_terminal::host::{Host, poll_until};
use muster_terminal::screen::MouseMode;
use rustix::event::{PollFd, PollFlags};

use super::player::Player;
use super::tapes::Tapes;
use crate::{Effect, Event, Keymap, Picture, Ui};

/// Returns when the user quits or a signal asks for that. The terminal is then as it was.
pub fn replay(history: &dyn History, home: &Home, start: &ReplayStart) -> Result<(), Problem> {
    // A broken config should not stand between someone and what went wrong.
    let (remaps, broken) = match Config::load(home) {
        Ok(loaded) => (loaded.config.ui.action_keys, None),
        Err(problem) => (Default::default(), Some(problem)),
    };
    let (keymap, problems) = Keymap::for_replay(&remaps);
    let mut host = Host::enter()?;
    let mut ui = Ui::new(keymap, host.size());
    ui.context.adapt_to(home);
    let now = Instant::now();
    broken.into_iter().chain(problems).for_each(|problem| ui.messages.complain(problem, now));
    let tapes = Tapes::new((!start.is_export).then(|| home.terminals_dir()));
    let mut player = Player::open(history, ui, tapes, start, (Zoned::now(), now))?;

    let mut shown = Picture::default();
    loop {
        let is_released = player.ui.pointer.is_released;
        host.set_mouse(if is_released { MouseMode::Off } else { MouseMode::Clicks })?;
        let picture = player.picture();
        host.write(picture.paint_over(&shown))?;
        shown = picture;

        let Some(events) = wait(&mut host, player.deadline())? else { return Ok(()) };
        player.today = Zoned::now();
        for event in events {
            let effects = player.handle(event, Instant::now());
            if effects.contains(&Effect::Quit) {
                return Ok(());
            }
            if effects.contains(&Effect::Repaint) {
                shown = Picture::default();
            }
        }
    }
}

/// `None` when a signal asks for the end.
fn wait(host: &mut Host, deadline: Option<Instant>) -> Result<Option<Vec<Event>>, Problem> {
    let mut descriptors =
        [host.signal_fd(), host.input_fd()].map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN));
    poll_until(&mut descriptors, host.deadline().into_iter().chain(deadline).min())
        .map_err(muster_terminal::Error::Host)?;
    let [has_signal, has_input] = descriptors.map(|it| !it.revents().is_empty());
    if has_signal && host.signals().ending.is_some() {
        return Ok(None);
    }
    let now = Instant::now();
    let inputs = if has_input { host.read(now)? } else { host.expire(now) };
    let resized = has_signal.then(|| Event::Resized(host.size()));
    let tick = deadline.filter(|deadline| now >= *deadline).map(|_| Event::Tick);
    Ok(Some(resized.into_iter().chain(inputs.into_iter().map(Event::Input)).chain(tick).collect()))
}
