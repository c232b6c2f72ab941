//! Repositories as GitHub hosts them: bare, and in folders that their `https` addresses lead to.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{Fleet, Github};

impl Github {
    /// A synced fleet whose repository `demo` is a clone of `acme/api`. `more` is as for `connect`.
    pub fn fleet_with_clone(&self, more: &str) -> Fleet {
        let fleet = Fleet::new();
        self.connect(&fleet, more);
        let folder = format!("url.{}/.insteadOf", fleet.root.join("hosted").display());
        for host in ["https://github.com/", "https://github.invalid/"] {
            fleet.git(&fleet.root, &["config", "--global", "--add", &folder, host]);
        }
        fleet.git(&fleet.root, &["config", "--global", "protocol.https.allow", "never"]);
        fleet.host("acme/api");
        fleet.git(&fleet.repo, &["remote", "add", "origin", "https://github.com/acme/api.git"]);
        fleet.json(&["repo", "add"]);
        fleet.json(&["sync"]);
        fleet
    }

    /// Opens a pull request of one new commit, `pr-NUMBER.txt`, and returns that commit.
    pub fn open_pull(&self, fleet: &Fleet, task: &str, mut fields: Value) -> String {
        let (repository, number) = task.split_once('#').unwrap();
        fleet.git(&fleet.repo, &["switch", "--quiet", "--detach"]);
        let head = fleet.commit(&fleet.repo, &format!("pr-{number}.txt"));
        fleet.git(&fleet.repo, &["switch", "--quiet", "main"]);
        (fields["kind"], fields["head"]) = (json!("pr"), json!(head));
        let pull = self.put(task, fields);
        let branch = format!("refs/heads/{}", pull["head_branch"].as_str().unwrap());
        let source = pull["fork"].as_str().unwrap_or(repository);
        for (name, reference) in
            [(source, branch), (repository, format!("refs/pull/{number}/head"))]
        {
            let (place, refspec) = (fleet.host(name), format!("{head}:{reference}"));
            fleet.git(&fleet.repo, &["push", "--quiet", place.to_str().unwrap(), &refspec]);
        }
        head
    }
}

impl Fleet {
    /// The folder of `owner/name`, which is first made as a copy of `demo`.
    pub fn host(&self, name: &str) -> PathBuf {
        let folder = self.root.join("hosted").join(format!("{name}.git"));
        if !folder.exists() {
            self.git(&self.root, &["clone", "--quiet", "--bare", "demo", folder.to_str().unwrap()]);
        }
        folder
    }
}
