//! What durability costs: in the store, and through the daemon's socket.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::time::SystemTime;

use muster_events::CommandKey;
use muster_events::protocol::VERSION;
use muster_store::Store;
use serde_json::{Value, json};

use crate::Result;
use crate::long_log::records;
use crate::rounds::{median, medians, timed};
use crate::sandbox::Sandbox;
use crate::table::{Row, Unit};

const ROUNDS: usize = 15;
const SYNCS: usize = 100;
const AT_ONCE: usize = 64;
/// About what a record takes.
const RECORD_BYTES: usize = 200;

#[derive(Clone, Copy)]
enum Side {
    File,
    /// The journal appends whatever is waiting as one group.
    Store(usize),
    /// One record, and the entry by which the key of its command is found.
    Keyed,
    Daemon(usize),
}

pub fn rows() -> Result<Vec<Row>> {
    let sandbox = Sandbox::new()?;
    let mut file = File::create(sandbox.home.join("plain"))?;
    let store = Store::open(&sandbox.home.join("store"))?;
    let mut records = records(SystemTime::now().into(), u64::MAX);
    let clients = (0..AT_ONCE).map(|number| Client::new(&sandbox, number));
    let mut clients = clients.collect::<Result<Vec<_>>>()?;
    let mut append = |side| match side {
        Side::File => timed(|| Ok(file.write_all(&[1; RECORD_BYTES]).and(file.sync_data())?)),
        Side::Store(count) => {
            let group: Vec<_> = records.by_ref().take(count).collect();
            Ok(timed(|| Ok(store.append(&group)?))? / count as f64)
        }
        Side::Keyed => {
            let mut record = records.next().ok_or("the records have run out")?;
            record.key = Some(CommandKey(record.seq.to_string()));
            timed(|| Ok(store.append(&[record])?))
        }
        Side::Daemon(count) => {
            let time = timed(|| {
                clients[..count].iter_mut().try_for_each(Client::ask)?;
                clients[..count].iter_mut().try_for_each(Client::hear)
            });
            Ok(time? / count as f64)
        }
    };
    let sides = [
        Side::File,
        Side::Store(1),
        Side::Keyed,
        Side::Store(AT_ONCE),
        Side::Daemon(1),
        Side::Daemon(AT_ONCE),
    ];
    let [plain, one, keyed, group, command, commands] = medians(ROUNDS, sides, |side| {
        Ok(median((0..SYNCS).map(|_| append(side)).collect::<Result<Vec<_>>>()?))
    })?;
    let row = |work, time| Row::new(work, Unit::Seconds, time, ("write + fdatasync", plain));
    Ok(vec![
        row("One durable append", one).at_most(2.0),
        row("One with a command's key, which is indexed", keyed),
        row("64 at once, per append", group).at_most(0.2),
        row("One command, from the socket to its answer", command),
        row("64 clients' commands at once, per command", commands),
    ])
}

/// Pins and unpins a workspace of its own, which is one record each time.
struct Client {
    socket: BufReader<UnixStream>,
    workspace: String,
    calls: u64,
}

impl Client {
    fn new(sandbox: &Sandbox, number: usize) -> Result<Self> {
        sandbox.run(&format!("muster new w{number} --scratch --no-agent"))?;
        let socket = BufReader::new(UnixStream::connect(sandbox.state().join("daemon.sock"))?);
        let workspace = format!("{}/w{number}", muster_events::WorkspaceId::SCRATCH);
        Ok(Self { socket, workspace, calls: 0 })
    }

    fn ask(&mut self) -> Result<()> {
        self.calls += 1;
        let Self { workspace, calls, .. } = &self;
        let command =
            json!({"type": "workspace.pin", "workspace": workspace, "pinned": calls % 2 == 1});
        let request =
            json!({"type": "command", "key": format!("{workspace}/{calls}"), "command": command});
        let line = format!("{}\n", json!({"protocol": VERSION, "request": request}));
        Ok(self.socket.get_mut().write_all(line.as_bytes())?)
    }

    fn hear(&mut self) -> Result<()> {
        let mut line = String::new();
        self.socket.read_line(&mut line)?;
        match serde_json::from_str::<Value>(&line)?["seq"].is_u64() {
            true => Ok(()),
            false => Err(format!("a command logged nothing: {line}").into()),
        }
    }
}
