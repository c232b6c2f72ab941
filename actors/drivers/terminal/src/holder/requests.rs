//! Acts on what peers ask. Garbage costs its sender the connection, and nobody else anything.

use std::time::Instant;

use muster_events::limits::UNREAD_INPUT_BYTES_MAX;
use serde::de::IgnoredAny;

use super::Holder;
use super::console::Console;
use super::peers::{Role, UNSENT_BYTES_MAX, View};
use crate::input::Input;
use crate::protocol::{Deliver, Delivery, Hello, Reply, Report, Request, Shown, Signal, VERSION};
use crate::screen::Size;

/// More reads than it takes to empty a socket's buffer.
const CATCH_UP_READS_MAX: usize = 256;

impl Holder {
    /// Whether the peer had said anything.
    pub(super) fn serve(&mut self, index: usize, now: Instant) -> bool {
        let lines = self.peers.all[index].wire.receive();
        for line in &lines {
            let peer = &self.peers.all[index];
            let is_deaf =
                matches!(peer.role, Role::Caller) && peer.wire.unsent() > UNSENT_BYTES_MAX;
            let request = serde_json::from_slice(line);
            if is_deaf || (request.is_err() && serde_json::from_slice::<IgnoredAny>(line).is_err())
            {
                self.peers.all[index].wire.close();
                break;
            }
            let reply = match request {
                Ok(request) => self.act(index, request, now),
                Err(_) => refused("it was started by an older muster, which lacks this request"),
            };
            let peer = &mut self.peers.all[index];
            if matches!(peer.role, Role::Caller) {
                peer.wire.send(&reply);
                peer.wire.flush();
            }
        }
        !lines.is_empty()
    }

    /// Takes what has been typed on the terminal that this peer has lent, if it has.
    pub(super) fn serve_console(&mut self, index: usize, is_readable: bool, now: Instant) {
        let Role::Viewer(view) = &mut self.peers.all[index].role else { return };
        let Some(console) = &mut view.console else { return };
        let typing = console.take_typing(is_readable, now);
        view.colors = console.colors();
        // The terminal is read regardless, so that its user can always leave.
        if self.has_room_for_input() {
            for input in typing.inputs {
                self.act(index, Request::Input(input), now);
            }
        } else if !typing.inputs.is_empty() {
            self.peers.all[index].tell(&Shown::Bell);
        }
        if typing.has_left {
            let peer = &mut self.peers.all[index];
            peer.role = Role::Caller;
            peer.wire.send(&Shown::Left);
        }
    }

    pub(super) fn has_room_for_input(&self) -> bool {
        self.exited.is_some()
            || self.held_bytes + self.terminal.child.unsent() < UNREAD_INPUT_BYTES_MAX
    }

    /// Gives the child what people have typed, unless a prompt is being written.
    pub(super) fn pass_input(&mut self, now: Instant) {
        while !self.pilot.holds_typing()
            && let Some(input) = self.held.pop_front()
        {
            self.held_bytes -= weight(&input);
            self.terminal.send(&input);
            self.pilot.input(&input, now);
            self.memory.follow(&mut self.pilot, now);
            self.peers.note_input();
            if input.is_deliberate() {
                self.pace.note_typing(now);
            }
        }
    }

    pub(super) fn report(&mut self, report: Report, now: Instant) {
        self.pilot.report(&report, now);
        self.backlog.push(Signal::Report(report));
    }

    fn act(&mut self, index: usize, request: Request, now: Instant) -> Reply {
        let has_exited = self.exited.is_some();
        match request {
            Request::Watch => self.greet(index, now),
            Request::Acknowledge(number) => self.backlog.acknowledge(number),
            Request::Stop => self.stop(now),
            Request::Release => self.is_released |= has_exited || self.ending.is_some(),
            Request::Capture { scrollback } => {
                return Reply::Capture(self.terminal.emulator.capture(scrollback));
            }
            Request::SaveTyping => self.memory.save(),
            Request::SaveRecording => {
                self.terminal.recorder.iter_mut().for_each(|it| it.flush(now))
            }
            Request::View(size) => match &mut self.peers.all[index].role {
                Role::Viewer(view) => view.resize(size),
                role => *role = Role::Viewer(View::new(Some(size))),
            },
            Request::Lend(size) => return self.borrow_terminal(index, size),
            Request::Look => self.peers.all[index].role = Role::Viewer(View::new(None)),
            Request::Claim => self.peers.put_in_use(index),
            Request::Colors(colors) => {
                if let Role::Viewer(view) = &mut self.peers.all[index].role {
                    view.colors = colors;
                }
            }
            Request::Press(_) if has_exited => return refused("the program has exited"),
            // The exit is the last signal.
            _ if has_exited => {}
            Request::Deliver(deliver) => self.deliver(deliver, now),
            Request::ChooseWait => self.pilot.choose_wait(now),
            Request::Report(report) => self.report(report, now),
            Request::Hook(payload) => {
                if !self.backlog.push(Signal::Hook(payload)) {
                    return refused("the hook's payload is too long");
                }
            }
            Request::Press(_) if !self.has_room_for_input() => {
                return refused("the program is not reading its input");
            }
            Request::Press(inputs) => self.take_input(inputs, now),
            Request::Input(input) => {
                if input.is_deliberate() {
                    self.peers.put_in_use(index);
                    self.follow_viewer_in_use(now);
                }
                self.take_input([input], now);
            }
        }
        Reply::Done
    }

    fn borrow_terminal(&mut self, index: usize, size: Size) -> Reply {
        let peer = &mut self.peers.all[index];
        let Some(console) = peer.wire.take_descriptor().and_then(Console::new) else {
            peer.wire.close();
            return refused("no terminal came with the request");
        };
        let mut view = View::new(Some(size));
        view.console = Some(Box::new(console));
        peer.role = Role::Viewer(view);
        Reply::Done
    }

    fn greet(&mut self, index: usize, now: Instant) {
        if !matches!(self.peers.all[index].role, Role::Caller) {
            return;
        }
        // What a daemon acknowledged just before it died must not reach the next one again.
        for other in 0..self.peers.all.len() {
            if matches!(self.peers.all[other].role, Role::Watcher { .. }) {
                (0..CATCH_UP_READS_MAX).find(|_| !self.serve(other, now));
            }
        }
        let peer = &mut self.peers.all[index];
        peer.role = Role::Watcher { sent: 0 };
        peer.wire.send(&Hello {
            version: VERSION,
            pid: self.terminal.child.identity.pid,
            holder_pid: std::process::id(),
            latest: self.backlog.latest,
            acknowledged: self.backlog.acknowledged,
            status: self.backlog.status.clone(),
            title: self.backlog.title.clone(),
        });
    }

    fn deliver(&mut self, deliver: Deliver, now: Instant) {
        self.step_pilot(now);
        if deliver.after < self.backlog.latest_evidence && !self.pilot.knows(deliver.prompt) {
            let outcome = Delivery::NotReady;
            self.backlog.push(Signal::Delivery { prompt: deliver.prompt, outcome });
        } else {
            self.pilot.deliver(deliver, now);
        }
    }

    fn take_input(&mut self, inputs: impl IntoIterator<Item = Input>, now: Instant) {
        for input in inputs {
            self.held_bytes += weight(&input);
            self.held.push_back(input);
        }
        self.pass_input(now);
    }
}

fn weight(input: &Input) -> usize {
    size_of::<Input>() + if let Input::Paste(text) = input { text.len() } else { 0 }
}

fn refused(reason: &str) -> Reply {
    Reply::Refused(reason.to_owned())
}
