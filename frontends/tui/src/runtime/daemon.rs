//! Talks to the daemon on other threads, since its calls block, and wakes the loop with the news.
//!
//! One thread follows the View. Another makes the calls, in the order in which keys asked for them.

use std::io::{Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError, SyncSender, TrySendError, sync_channel};
use std::time::{Duration, Instant};

use muster_client::{Client, Seen, Watch};
use muster_events::{Problem, ProblemKind, View, WorkspaceId};
use muster_home::{Config, faults};

use crate::Event;
use crate::effect::Call;
use crate::inbox::Answered;

/// Further calls are refused while this many wait, and further news waits for the loop.
const BACKLOG_MAX: usize = 64;
/// How long commands that are still unanswered may hold up quitting.
const FINISH_WAIT: Duration = Duration::from_secs(10);
const RETRY_PAUSE: Duration = Duration::from_secs(2);

pub struct Daemon {
    client: Client,
    /// With the folder of the terminal that the call is about.
    calls: SyncSender<(Call, Option<PathBuf>)>,
    news: Receiver<News>,
    measures: SyncSender<Option<WorkspaceId>>,
    repositories: SyncSender<PathBuf>,
    post: Post,
    wake: UnixStream,
    /// Disconnects once every call has been made.
    done: Receiver<()>,
}

pub enum News {
    View(View),
    Event(Event),
    Gauges(Vec<muster_metering::Gauge>),
    /// Ends the reading of a terminal that began then.
    Read(Instant, Result<Event, Problem>),
    Fatal(Problem),
}

/// How any other thread reaches the loop.
#[derive(Clone)]
pub struct Post {
    news: SyncSender<News>,
    waker: Arc<UnixStream>,
}

impl Daemon {
    pub fn start(client: Client, watch: Watch) -> Result<Self, Problem> {
        let pair = UnixStream::pair().and_then(|(wake, waker)| {
            wake.set_nonblocking(true).and(waker.set_nonblocking(true)).map(|()| (wake, waker))
        });
        let (wake, waker) =
            pair.map_err(|error| Problem::new("Cannot start the TUI").because(error))?;
        let (sender, news) = sync_channel(BACKLOG_MAX);
        let post = Post { news: sender, waker: Arc::new(waker) };
        let (calls, queue) = sync_channel(BACKLOG_MAX);
        let (working, done) = sync_channel(0);

        let own_client = client.clone();
        post.spawn(move |post| follow(&own_client, watch, post))?;
        let own_client = client.clone();
        post.spawn(move |post| {
            for (call, terminal) in queue {
                faults::reach("tui.before_call");
                let event = super::calls::make(&own_client, call, terminal, post);
                post.send(News::Event(event.unwrap_or_else(Event::from)));
            }
            drop(working);
        })?;
        let (own_client, (measures, wanted)) = (client.clone(), sync_channel(1));
        post.spawn(move |_| {
            wanted.iter().for_each(|workspace| drop(own_client.measure(workspace)))
        })?;
        let (repositories, roots) = sync_channel(BACKLOG_MAX);
        post.spawn(move |post| super::commits::read(&roots, |it| _ = post.send(News::Event(it))))?;
        Ok(Self { client, calls, measures, repositories, news, post, wake, done })
    }

    pub fn watch_gauges(&self, config: Config) -> Result<(), Problem> {
        let home = self.client.home().clone();
        self.post.spawn(move |post| {
            let show = |gauges| post.send(News::Gauges(gauges));
            if let Err(problem) = muster_metering::watch_gauges(&home, &config, show) {
                post.send(News::Event(problem.into()));
            }
        })
    }

    /// Runs `work` on a thread of its own, so that no call waits for it.
    pub fn aside(&self, work: impl FnOnce() -> News + Send + 'static) -> Result<(), Problem> {
        self.post.spawn(|post| {
            post.send(work());
        })
    }

    /// Dropped while one is under way and another waits. A failure leaves the old tokens standing.
    pub fn measure(&self, workspace: Option<WorkspaceId>) {
        let _ = self.measures.try_send(workspace);
    }

    pub fn read_commits(&self, root: PathBuf) {
        let _ = self.repositories.try_send(root);
    }

    /// Returns the event that tells of it, if the call cannot be taken.
    pub fn call(&self, call: Call, view: &View) -> Option<Event> {
        let session = if let Call::Recall(id, _) = &call { view.sessions.get(id) } else { None };
        let terminal = session.map(|session| self.client.terminal_dir(session));
        let (TrySendError::Full((call, _)) | TrySendError::Disconnected((call, _))) =
            self.calls.try_send((call, terminal)).err()?;
        let problem = Problem::new("The daemon has not answered the earlier commands")
            .hint("Try again, or look at `muster daemon status`.");
        Some(match call {
            Call::Job(job) => {
                let results = vec![Err(problem); job.commands.len()];
                Event::Answered(job, results)
            }
            Call::Ask(question) => Event::Found(question, Err(problem)),
            Call::Task(_) => Event::Inbox(Answered::Task(Err(problem))),
            Call::Sync => Event::Inbox(Answered::Synced(Err(problem))),
            _ => problem.into(),
        })
    }

    pub fn news(&self) -> Vec<News> {
        while let Ok(1..) = (&self.wake).read(&mut [0; 256]) {}
        // Whatever comes after these wakes the loop again.
        self.news.try_iter().take(BACKLOG_MAX).collect()
    }

    /// A prompt sent just before quitting still reaches the log.
    pub fn finish(self) -> Result<(), Problem> {
        drop((self.calls, self.news));
        match self.done.recv_timeout(FINISH_WAIT) {
            Err(RecvTimeoutError::Timeout) => {
                Err(Problem::new("The daemon did not answer the last commands")
                    .of_kind(ProblemKind::Unavailable)
                    .hint("`muster ls` and `muster prompts` show what arrived."))
            }
            _ => Ok(()),
        }
    }
}

impl AsFd for Daemon {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.wake.as_fd()
    }
}

impl Post {
    /// Returns whether the loop is still there.
    pub fn send(&self, news: News) -> bool {
        let is_heard = self.news.send(news).is_ok();
        // A full socket is a wake-up already.
        let _ = (&*self.waker).write(b"!");
        is_heard
    }

    /// For slow work, which must not hold up the calls behind it. Its event follows.
    pub fn later(
        &self,
        work: impl FnOnce() -> Result<Event, Problem> + Send + 'static,
    ) -> Result<Event, Problem> {
        self.spawn(|post| {
            post.send(News::Event(work().unwrap_or_else(Event::from)));
        })?;
        Ok(Event::Tick)
    }

    /// A panic on any thread gives the terminal back, so the loop has to end too.
    pub fn spawn(&self, work: impl FnOnce(&Self) + Send + 'static) -> Result<(), Problem> {
        let post = self.clone();
        let spawned = std::thread::Builder::new().spawn(move || {
            if catch_unwind(AssertUnwindSafe(|| work(&post))).is_err() {
                let problem = Problem::new("The TUI has met a bug of its own")
                    .hint("Every session is still running. `muster` opens it again.");
                post.send(News::Fatal(problem));
            }
        });
        spawned.map(drop).map_err(|error| Problem::new("Cannot start a thread").because(error))
    }
}

/// A daemon that cannot come back ends the TUI only if its home is gone: terminals still work.
fn follow(client: &Client, mut watch: Watch, post: &Post) {
    let mut last_problem = None;
    loop {
        let news = match watch.wait(None) {
            Ok(Seen::Changed) => {
                last_problem = None;
                News::View(watch.view().clone())
            }
            Ok(Seen::Lost | Seen::TimedOut) => News::Event(Event::DaemonLost),
            Err(problem) if !client.home().log_dir().exists() => News::Fatal(problem),
            Err(problem) if last_problem.replace(problem.clone()).as_ref() != Some(&problem) => {
                News::Event(problem.into())
            }
            Err(_) => {
                std::thread::sleep(RETRY_PAUSE);
                News::Event(Event::DaemonLost)
            }
        };
        if !post.send(news) {
            return;
        }
    }
}
