//! Every bound that a user can meet, and what happens there. `docs/limits.md` lists the same.

use std::time::Duration;

/// A longer prompt is refused, with a hint to put the text in a file and name that.
pub const PROMPT_BYTES_MAX: usize = 256 << 10;
/// The kernel cuts a longer line short for a program that reads whole lines, so the prompt fails.
pub const LINE_BUFFERED_BYTES_MAX: usize = if cfg!(target_os = "linux") { 4095 } else { 1023 };
/// Further prompts for the session are refused, because dropping one would lose someone's words.
pub const QUEUED_PROMPTS_MAX: usize = 128;
/// Finished receipts that the View keeps for each session. Older ones are read from the log.
pub const RECENT_RECEIPTS_MAX: usize = 5;
/// The View shows this much of a prompt.
pub const PREVIEW_CHARS_MAX: usize = 120;
/// Further spawns are refused.
pub const SESSIONS_MAX: usize = 500;
/// A longer workspace name, or one over 160 bytes, is refused; one made from a prompt is cut.
pub const NAME_CHARS_MAX: usize = 48;
/// A longer command key is refused.
pub const COMMAND_KEY_BYTES_MAX: usize = 256;
/// Evidence and error messages from an agent are cut to this length.
pub const EVIDENCE_CHARS_MAX: usize = 300;

/// A longer message on the daemon's or a holder's socket is refused and the connection closed. A
/// state hook's payload of over half this is ignored.
pub const FRAME_BYTES_MAX: usize = 4 << 20;
/// Further connections to the daemon are told that it is busy.
pub const CONNECTIONS_MAX: usize = 512;
/// Commands waiting for the journal. Further senders wait their turn.
pub const JOURNAL_QUEUE_MAX: usize = 1024;
/// The daemon's diagnostic log is rotated at this size, and one older file is kept.
pub const DIAGNOSTIC_LOG_BYTES_MAX: u64 = 2 << 20;
/// A collector that takes longer to answer is sent the same spans again later.
pub const TRACE_EXPORT_WAIT: Duration = Duration::from_secs(10);
/// A collector that is away is tried less and less often, but at least this often, unless the usual
/// interval is longer.
pub const TRACE_RETRY_PAUSE_MAX: Duration = Duration::from_secs(5 * 60);
/// Room kept free for the log to open on a full disk.
pub const BALLAST_BYTES: u64 = 8 << 20;
/// Beyond this many snapshots of State, or this size in all, the closest together are thinned out.
pub const SNAPSHOTS_MAX: usize = 1024;
pub const SNAPSHOTS_BYTES_MAX: u64 = 256 << 20;

/// A larger config or snippets file is refused.
pub const CONFIG_BYTES_MAX: u64 = 4 << 20;
/// A YAML key that is longer, together with the keys above it, is refused.
pub const YAML_PATH_BYTES_MAX: usize = 512;
/// A longer name of a profile is refused.
pub const PROFILE_NAME_CHARS_MAX: usize = 64;
/// A login shell whose start-up files take longer is killed, and its environment is not used.
pub const LOGIN_SHELL_WAIT: Duration = Duration::from_secs(20);
/// `muster exec` ends its agent after this long, unless given `--timeout`.
pub const EXEC_WAIT: Duration = Duration::from_secs(10 * 60);
/// A longer prompt for `muster exec` is refused. A longer payload for a hook counts as unreadable.
pub const JOB_INPUT_BYTES_MAX: u64 = 16 << 20;
/// Of what a headless agent or a hook's command prints, only this much of the end is read.
pub const JOB_OUTPUT_BYTES_MAX: u64 = 64 << 20;
/// Past its deadline such a program gets SIGTERM, and its process group SIGKILL this much later.
pub const JOB_GRACE: Duration = Duration::from_secs(5);
/// The user's hook commands for one event have this long together. A guard that is late denies.
pub const HOOK_WAIT: Duration = Duration::from_secs(45);
/// An agent that takes longer to give its version, or to move a conversation, is given up on.
pub const AGENT_ERRAND_WAIT: Duration = Duration::from_secs(60);
/// `muster deploy` refuses to read or edit a larger file.
pub const DEPLOYED_FILE_BYTES_MAX: u64 = 64 << 20;
/// The command guard denies a line whose commands are nested deeper than this.
pub const COMMAND_NESTING_MAX: usize = 16;
/// A git command that runs longer, hooks and filters included, is killed. Making a worktree waits
/// as long again for a git that an earlier daemon left running.
pub const GIT_WAIT: Duration = Duration::from_secs(30 * 60);
/// A larger untracked file stays out of checkpoints and `wip:` commits. Closing still keeps it.
pub const SNAPSHOT_FILE_BYTES_MAX: u64 = 64 << 20;
/// Older checkpoints of a workspace are deleted.
pub const CHECKPOINTS_MAX: u32 = 200;
/// The TUI shows this much of what a checkpoint changed.
pub const PATCH_LINES_SHOWN_MAX: usize = 2000;
/// What was saved of a reaped workspace is then deleted. A parked or archived one never expires.
pub const REAPED_RETENTION: Duration = Duration::from_secs(30 * 24 * 60 * 60);
/// `undo` forgets older closes, archives and restores. `resume` still brings a workspace back.
pub const UNDO_STEPS_MAX: usize = 100;
/// A removal keeps the commits of this many of the latest entries in the worktree's reflog.
pub const SAVED_REFLOG_COMMITS_MAX: usize = 1000;
/// A removal sets every ignored file aside, and names this many.
pub const SET_ASIDE_LISTED_MAX: usize = 10;
/// A squash merge is looked for in this many of the commits that touch a branch's first files.
pub const SQUASH_CANDIDATES_MAX: usize = 8;

/// Once `.worktreeinclude` has copied this much into a worktree, the rest is left out with a warning.
pub const INCLUDED_BYTES_MAX: u64 = 2 << 30;
/// A tear-down that takes longer runs on, but the close fails and the checkout stays.
pub const TEARDOWN_WAIT: Duration = Duration::from_secs(10 * 60);
/// A workspace keeps this many warnings about what could not be put in place.
pub const READINESS_WARNINGS_MAX: usize = 10;
/// Approved contents of one repository's own config file. The oldest must be approved again.
pub const APPROVALS_MAX: usize = 32;
/// After a session comes to rest, its workspace's changes are measured this much later.
pub const MEASURE_PAUSE: Duration = Duration::from_millis(300);
/// `ls` and `conflicts` wait this long for git, and then show what was last known.
pub const MEASURE_WAIT: Duration = Duration::from_secs(30);
/// A conflict names this many files, and counts the rest.
pub const CONFLICT_FILES_MAX: usize = 50;
/// A diff treats a larger file as binary.
pub const DIFF_FILE_BYTES_MAX: u64 = 4 << 20;
/// The TUI shows this many lines of one file's diff. `muster diff` has them all.
pub const DIFF_LINES_MAX: usize = 20_000;
/// Unsent notes on one workspace's diff. Further ones are refused.
pub const REVIEW_NOTES_MAX: usize = 200;
/// A larger picture for a prompt is refused.
pub const PICTURE_BYTES_MAX: u64 = 20 << 20;
/// The copy of a picture is deleted after this long, unless a prompt from that time still waits.
pub const PICTURE_AGE_MAX: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// Older lines leave a session's scrollback.
pub const SCROLLBACK_LINES_MAX: usize = 10_000;
/// A session's recording drops its oldest part beyond this size.
pub const RECORDING_BYTES_MAX: u64 = 32 << 20;
/// The oldest recordings are deleted beyond this total.
pub const RECORDINGS_TOTAL_BYTES_MAX: u64 = 1 << 30;
/// Recording pauses while the disk has less than this free, to leave room for the log.
pub const RECORDING_FREE_BYTES_MIN: u64 = 256 << 20;
/// Signals that a holder keeps for an absent daemon. Beyond this the oldest state changes go;
/// what happened to a prompt and the exit status stay.
pub const SIGNAL_BACKLOG_MAX: usize = 1024;
/// A stopped session's processes get this long to end before they are killed.
pub const STOP_GRACE: Duration = Duration::from_secs(3);
/// A stop that has taken this long asks the holder again, and kills it if it does not answer.
pub const STUCK_HOLDER_WAIT: Duration = Duration::from_secs(10);
/// A session's size until someone attaches, as columns and rows.
pub const HEADLESS_SIZE: (u16, u16) = (120, 40);
/// A session's terminal grows no further in a larger window, as columns and rows.
pub const TERMINAL_SIZE_MAX: (u16, u16) = (1000, 500);
/// Older lines also leave a session's scrollback once it takes this much memory, compressed.
pub const SCROLLBACK_BYTES_MAX: usize = 4 << 20;
/// A longer paste reaches the program as several pastes.
pub const PASTE_BYTES_MAX: usize = 512 << 10;
/// A paste whose end has not come after this long a silence is taken as finished.
pub const PASTE_PAUSE_MAX: Duration = Duration::from_secs(10);
/// Typing that waits for a program that is not reading. Further input is refused.
pub const UNREAD_INPUT_BYTES_MAX: usize = 8 << 20;
/// Connections to one terminal. Beyond this the oldest that only asks is closed, or else the new one.
pub const TERMINAL_CONNECTIONS_MAX: usize = 128;
/// While someone types, a session that is not shown waits once it has printed this much in this time.
pub const UNSEEN_OUTPUT_BYTES_MAX: usize = 256 << 10;
pub const UNSEEN_OUTPUT_INTERVAL: Duration = Duration::from_millis(100);
/// A longer OSC sequence from a program, such as a copy to the clipboard, is ignored.
pub const OSC_BYTES_MAX: usize = 1 << 20;
/// Typed prompts that a session's history keeps, within 1 MiB. Older ones are forgotten.
pub const TYPED_PROMPTS_MAX: usize = 50;
/// The terminal of a session that is gone is deleted after this long, with its recordings.
pub const CLOSED_TERMINAL_AGE_MAX: Duration = Duration::from_secs(7 * 24 * 60 * 60);

/// Keys and pastes that the TUI keeps for a session that is still starting. Further ones are dropped.
pub const TYPED_AHEAD_MAX: usize = 4096;
/// A search or filter in the TUI takes no more characters than this.
pub const QUERY_CHARS_MAX: usize = 200;
/// Messages that the TUI lists. Older ones are forgotten.
pub const MESSAGES_MAX: usize = 200;
/// Splits within splits. A session that would be nested deeper opens in a new tab.
pub const SPLIT_DEPTH_MAX: usize = 16;

/// A longer line of a transcript, or a larger transcript that is one document, counts as skipped.
pub const TRANSCRIPT_LINE_BYTES_MAX: usize = 256 << 20;
/// A longer line, such as one with an image, is no evidence of a prompt's arrival or a turn's end.
pub const EVIDENCE_LINE_BYTES_MAX: u64 = 8 << 20;
/// A longer query on the standard input of `history search` is refused.
pub const SEARCH_BYTES_MAX: usize = 4 << 10;
/// A database that is locked for longer is left out of this reading.
pub const DATABASE_WAIT: Duration = Duration::from_secs(5);
/// The caches of history, search and links are deleted once they are larger than this together, or
/// have not changed for this long. They are made again when they are next needed.
pub const CACHE_BYTES_MAX: u64 = 2 << 30;
pub const CACHE_AGE_MAX: Duration = Duration::from_secs(30 * 24 * 60 * 60);
/// The observer lists a conversation for this long after it was last written, and logs no older turn.
pub const OBSERVED_WINDOW: Duration = Duration::from_secs(30 * 60);
/// Further outside conversations are left out of the View. `muster history` has them all.
pub const OUTSIDE_CONVERSATIONS_MAX: usize = 200;
/// Turns that the observer logs at one look at an agent. `muster usage` counts every turn.
pub const OBSERVED_TURNS_MAX: usize = 200;
/// The status line does without the fleet if the daemon takes longer to answer.
pub const STATUSLINE_WAIT: Duration = Duration::from_millis(300);
/// The status line lists this many child worktrees, and counts the rest.
pub const STATUSLINE_CHILDREN_MAX: usize = 8;
/// Links that GitHub has not described by then stay plain.
pub const LINK_LOOKUP_WAIT: Duration = Duration::from_secs(2);
/// One listing of links asks GitHub about this many, the newest.
pub const LINK_LOOKUPS_MAX: usize = 30;
/// A link's title and state are asked for again after this long.
pub const LINK_TITLE_AGE_MAX: Duration = Duration::from_secs(5 * 60);
/// The TUI shows this many of a transcript's last entries. `muster history show` has all.
pub const TRANSCRIPT_ENTRIES_MAX: usize = 300;
/// `history prune` and `history compact` spare a conversation that was written more recently.
pub const UNTOUCHED_MIN: Duration = Duration::from_secs(5 * 60);
/// Further connections to `muster web` wait until one closes.
pub const WEB_CONNECTIONS_MAX: usize = 256;
/// Requests that `muster web` works on at once. Further ones wait their turn.
pub const WEB_CALLS_MAX: usize = 16;
/// A larger body is refused by `muster web`, unread.
pub const WEB_BODY_BYTES_MAX: usize = 2 << 20;
/// A request to `muster web` whose head or body takes longer to arrive is dropped.
pub const WEB_REQUEST_WAIT: Duration = Duration::from_secs(30);
/// A quiet stream of events gets a comment this often, by which its reader can tell a dead link.
pub const WEB_HEARTBEAT: Duration = Duration::from_secs(15);
/// `muster web` refuses another body under one of this many latest idempotency keys. Under an older
/// one, any body gets the first answer.
pub const WEB_IDEMPOTENCY_KEYS_MAX: usize = 1024;
/// A request that presses more keys is refused.
pub const WEB_KEYS_MAX: usize = 64;
/// `muster web` gives this many of a transcript's entries at a time.
pub const WEB_ENTRIES_MAX: usize = 200;
/// `muster web` cuts a transcript's entry to this length.
pub const WEB_ENTRY_CHARS_MAX: usize = 20_000;

/// Further connections to one session's metering proxy are closed, and the agent tries again.
pub const PROXY_CONNECTIONS_MAX: usize = 128;
/// Beyond this total, what the metering proxy counted for the oldest sessions is deleted. What
/// their transcripts record still counts.
pub const METERED_BYTES_MAX: u64 = 64 << 20;
/// A request to the metering proxy with a longer head is dropped.
pub const PROXY_HEAD_BYTES_MAX: u64 = 128 << 10;
/// A longer event or whole reply passes through the metering proxy uncounted.
pub const PROXY_EVENT_BYTES_MAX: usize = 8 << 20;
/// The metering proxy waits this long to connect, and for each part of an agent's request.
pub const PROXY_CONNECT_WAIT: Duration = Duration::from_secs(30);
/// The metering proxy gives up on a provider or an agent that stalls for this long.
pub const PROXY_SILENCE_MAX: Duration = Duration::from_secs(30 * 60);

/// Snippet keys that Recent remembers.
pub const RECENT_SNIPPETS_MAX: usize = 5;
/// Distinct snippet keys that a workspace remembers.
pub const WORKSPACE_SNIPPETS_MAX: usize = 12;
/// Handoffs that the View's trail shows. Older ones are in the log.
pub const RECENT_HANDOFFS_MAX: usize = 10;
/// Claude Code continues by itself two minutes after a reset. muster waits this long for that.
pub const SELF_RESUME_WAIT: Duration = Duration::from_secs(180);
/// A limit that a recovery prompt runs into lasts at least this long, whatever time it names.
pub const RECOVERY_PAUSE_MIN: Duration = Duration::from_secs(60);

/// Further tasks that a search finds stay out of the inbox.
pub const TASKS_MAX: usize = 1000;
/// A closed or merged task leaves the inbox after this long.
pub const CLOSED_TASK_AGE_MAX: Duration = Duration::from_secs(3 * 24 * 60 * 60);
/// A snoozed task comes back after this long, unless another time is named.
pub const SNOOZE: Duration = Duration::from_secs(4 * 60 * 60);
/// A longer comment or sub-issue is refused, as GitHub would refuse it.
pub const POST_CHARS_MAX: usize = 65_000;
/// Further writes to one task are refused.
pub const QUEUED_WRITES_MAX: usize = 32;
/// Finished writes that a task's row keeps. Older ones are in the log.
pub const RECENT_WRITES_MAX: usize = 5;
/// GitHub's clock and search index may trail this machine by this much without a change being missed.
pub const CLOCK_SKEW_MAX: Duration = Duration::from_secs(5 * 60);
/// A longer note is refused.
pub const NOTE_BYTES_MAX: usize = 8 << 10;
/// Beyond this many notes, whoever has the most loses their oldest. The log keeps it.
pub const NOTES_MAX: usize = 500;
/// A note with more tags, or a longer one, is refused.
pub const NOTE_TAGS_MAX: usize = 8;
pub const NOTE_TAG_CHARS_MAX: usize = 40;
/// A longer notice, question or answer is refused.
pub const BUS_MESSAGE_BYTES_MAX: usize = 16 << 10;
/// One session sends another this many notices, snippets and questions within this time. More
/// are refused, which ends a ping-pong.
pub const BUS_MESSAGES_MAX: usize = 12;
pub const BUS_RATE_WINDOW: Duration = Duration::from_secs(15 * 60);
/// A question times out after this long, unless it says otherwise.
pub const QUESTION_TIMEOUT_DEFAULT: Duration = Duration::from_secs(15 * 60);
/// A question with a longer timeout is refused.
pub const QUESTION_TIMEOUT_MAX: Duration = Duration::from_secs(24 * 60 * 60);
/// A session's further questions are refused until one has ended.
pub const PENDING_QUESTIONS_MAX: usize = 32;
/// Questions that can be polled after they have ended. Older ones are in the log.
pub const ENDED_QUESTIONS_MAX: usize = 100;
/// A blocker with a longer reason is refused.
pub const BLOCKER_BYTES_MAX: usize = 2 << 10;
/// Further blockers are refused.
pub const BLOCKERS_MAX: usize = 200;
/// A tool then returns how things stand, since MCP clients give up on a call after a minute.
pub const BUS_WAIT_MAX: Duration = Duration::from_secs(45);
/// Tool calls that run at once. Further ones are told to try again.
pub const BUS_CALLS_MAX: usize = 128;
/// Further connections to the bus wait their turn.
pub const BUS_CONNECTIONS_MAX: usize = 512;
/// A connection to the bus that sends no request for this long is closed.
pub const BUS_REQUEST_WAIT: Duration = Duration::from_secs(120);
/// A larger HTTP request to the bus is refused.
pub const BUS_REQUEST_BYTES_MAX: usize = 1 << 20;
/// A tool's result lists this many items, in about this much text, and says where the rest are.
/// A list inside an item is cut at this many.
pub const BUS_PAGE_ITEMS_MAX: usize = 100;
pub const BUS_PAGE_BYTES_MAX: usize = 32 << 10;
/// A daemon waits this long for the bus's port to be free. Then it takes another, and agents that
/// are running need a restart to find it.
pub const BUS_PORT_WAIT: Duration = Duration::from_secs(2);

/// Every search is read to its end this often. The polls between ask only for what has changed.
pub const SWEEP_INTERVAL: Duration = Duration::from_secs(10 * 60);
/// A host that fails is tried less and less often, but at least this often.
pub const POLL_PAUSE_MAX: Duration = Duration::from_secs(15 * 60);
/// With less of GitHub's hourly quota left than this, polling stops until it is refilled.
pub const QUOTA_SPARED_PERCENT: u64 = 10;
/// A rate limit that names no end is waited out for this long, and twice as long each further time.
pub const RATE_PAUSE_MIN: Duration = Duration::from_secs(60);
/// GitHub is asked again after this long, whatever end a rate limit names.
pub const RATE_PAUSE_MAX: Duration = Duration::from_secs(60 * 60);
/// Writes to one host are this far apart, as GitHub asks.
pub const WRITE_PAUSE: Duration = Duration::from_secs(1);
/// A frontend stops waiting for a write's outcome after this long. The write goes on.
pub const WRITE_WAIT: Duration = Duration::from_secs(120);
/// A larger answer from GitHub counts as none.
pub const GITHUB_ANSWER_BYTES_MAX: usize = 32 << 20;
/// A `gh auth token` that takes longer is killed, and muster says that it did not answer.
pub const GH_WAIT: Duration = Duration::from_secs(20);
/// A brief quotes this much of one description or comment, and says that there is more.
pub const QUOTE_CHARS_MAX: usize = 12_000;
/// A brief quotes this much in all.
pub const BRIEF_QUOTES_CHARS_MAX: usize = 48_000;
/// A mention that is older when muster first sees it starts nothing.
pub const MENTION_AGE_MAX: Duration = Duration::from_secs(3 * 24 * 60 * 60);
/// Further mentions on one task are ignored while this many wait for an agent.
pub const QUEUED_MENTIONS_MAX: usize = 16;
/// Beyond this many, a task forgets the mentions of posts that it no longer has.
pub const MENTIONS_REMEMBERED_MAX: usize = 1000;
/// A mention that you posted during one of this many latest turns on its task may be an agent's.
pub const TURNS_REMEMBERED_MAX: usize = 32;
/// Older attempts at auto-fix no longer count against a pull request's budget.
pub const FIXES_REMEMBERED_MAX: usize = 200;
/// A shorter `auto_fix.cooldown_seconds` is refused.
pub const FIX_COOLDOWN_MIN: Duration = Duration::from_secs(60);
/// Merge on green gives a new commit this long to report the checks that the one before had.
pub const EARLIER_CHECKS_WAIT: Duration = Duration::from_secs(10 * 60);
/// `policy test` lists this many steps, and counts the rest.
pub const TRIAL_STEPS_MAX: usize = 2000;

/// A digest counts everything, and lists this many of the latest items for each workspace and task.
pub const DIGEST_HIGHLIGHTS_MAX: usize = 10;
/// A timeline with more stretches of one state than this starts later.
pub const TIMELINE_SPANS_MAX: usize = 10_000;
/// `why` lists this many of a record's effects, and says that there are more.
pub const WHY_EFFECTS_MAX: usize = 100;
/// A question about the past that asks for more records gets this many.
pub const RECORDS_PER_ANSWER_MAX: usize = 1000;
/// The TUI's event pane holds this many records, and reads others again as it scrolls to them.
pub const EVENT_PANE_RECORDS_MAX: usize = 2000;
/// A TUI that was out of focus for this long offers a digest when the focus returns.
pub const ABSENCE_MIN: Duration = Duration::from_secs(5 * 60);
/// A longer script is refused.
pub const SCRIPT_BYTES_MAX: usize = 1 << 20;
/// A script's `wait` gives up after this long, unless it says otherwise.
pub const SCRIPT_WAIT: Duration = Duration::from_secs(30);

/// A longer line, or a larger batch of records, in a file to import or replay is refused.
pub const IMPORT_BATCH_BYTES_MAX: usize = 256 << 20;
/// A shorter text is too common to search for, so `log forget` erases only texts that equal it.
pub const FORGET_SEARCH_CHARS_MIN: usize = 6;
/// Evidence that shares this many bytes in a row with a forgotten text quotes it, and is erased too.
pub const FORGET_QUOTE_LENGTH_MIN: usize = 16;
/// `log forget` erases from every record, and lists this many.
pub const FORGET_LISTED_MAX: usize = 100;
