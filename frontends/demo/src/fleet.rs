//! Brings the story about, with the commands that any frontend sends.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use muster_client::{
    Answer, Client, Command, NewWorkspace, Place, Placement, Problem, PromptKind, Purpose, Run,
    SessionId, Start, View,
};

use crate::github::FakeGithub;
use crate::stage::{Stage, cannot_write};
use crate::story::{Extra, JOBS, Job, REPOSITORIES, Repository};

/// After this long the demo opens, with its agents as far as they have got.
const AGENTS_WAIT: Duration = Duration::from_secs(30);

/// Returns the folder of the first job's workspace. Stops as soon as `progress` fails.
pub fn assemble(
    stage: &Stage,
    github: &FakeGithub,
    progress: &dyn Fn(&str) -> Result<(), Problem>,
) -> Result<PathBuf, Problem> {
    let (client, code) = (stage.client(), stage.root.join("code"));
    progress("Making throwaway repositories…")?;
    for repository in REPOSITORIES {
        create(repository, &code.join(repository.name))?;
    }
    crate::inbox::fill(github, &code, &stage.remotes())?;

    progress("Starting scripted agents…")?;
    let answers = JOBS.iter().map(|job| client.command(new_workspace(job, &code)));
    let answers: Vec<Answer> = answers.collect::<Result<_, _>>()?;
    answers.iter().try_for_each(|answer| client.started(answer))?;

    progress("Giving them work…")?;
    let mut watch = client.watch()?;
    let in_place = |view: &View| {
        let has_arrived = |(job, answer): (&Job, &Answer)| {
            let session = answer.session.and_then(|id| view.sessions.get(&id));
            session.is_some_and(|it| {
                it.state == job.state && it.prompts.iter().all(|prompt| prompt.hold.is_none())
            })
        };
        Ok(JOBS.iter().zip(&answers).all(has_arrived).then_some(()))
    };
    watch.until(Some(Instant::now() + AGENTS_WAIT), in_place)?;
    for job in JOBS {
        dress(job, &client, watch.view())?;
    }
    Ok(watch.view().find_workspace(JOBS[0].workspace)?.path.clone())
}

fn create(repository: &Repository, folder: &Path) -> Result<(), Problem> {
    repository.files.iter().try_for_each(|(name, text)| write(&folder.join(name), text))?;
    for args in [&["init"][..], &["add", "."], &["commit", "--message", "Start the project"]] {
        git(folder, args)?;
    }
    Ok(())
}

/// Returns what it prints.
pub fn git(folder: &Path, args: &[&str]) -> Result<String, Problem> {
    let said = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    let mut git = std::process::Command::new("git");
    let cause = match git.args(args).current_dir(folder).stdin(Stdio::null()).output() {
        Ok(output) if output.status.success() => return Ok(said(&output.stdout)),
        Ok(output) => said(&output.stderr),
        Err(error) => error.to_string(),
    };
    Err(Problem::new(format!("Cannot run `git {}` for the demo", args[0]))
        .because(cause)
        .hint("Check that the first `git` on your PATH works with an empty home folder."))
}

fn new_workspace(job: &Job, code: &Path) -> Command {
    let run = Run::Agent { agent: Some(job.agent.to_owned()), tier: None, profile: None };
    Command::NewWorkspace(NewWorkspace {
        name: Some(job.workspace.to_owned()),
        place: Place::Worktree { folder: code.join(job.repository), base: None },
        purpose: Purpose::default(),
        start: Some(Start { run, prompt: Some(job.prompt.to_owned().into()) }),
    })
}

/// Makes the edit that the job's agent claims, and adds its extra.
fn dress(job: &Job, client: &Client, view: &View) -> Result<(), Problem> {
    let workspace = view.find_workspace(job.workspace)?;
    let agent = view.only_session(&workspace.workspace)?.id;
    write(&workspace.path.join(job.edit.0), job.edit.1)?;
    match job.extra {
        None => Ok(()),
        Some(Extra::Prompt(text)) => send(client, agent, text),
        Some(Extra::Shell(line)) => {
            let shell = client.command(Command::Spawn {
                workspace: workspace.workspace.clone(),
                start: Start { run: Run::Shell, prompt: None },
                placement: Some(Placement::Below(agent)),
            })?;
            client.started(&shell)?;
            shell.session.map_or(Ok(()), |shell| send(client, shell, line))
        }
    }
}

fn send(client: &Client, session: SessionId, text: &str) -> Result<(), Problem> {
    let (text, kind) = (text.to_owned().into(), PromptKind::default());
    client.command(Command::Send { session, text, kind, snippet: None }).map(drop)
}

fn write(file: &Path, text: &str) -> Result<(), Problem> {
    let folder = file.parent().unwrap_or(file);
    let written = fs::create_dir_all(folder).and_then(|()| fs::write(file, text));
    written.map_err(|error| cannot_write(folder, error))
}
