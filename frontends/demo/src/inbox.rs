//! What the demo's fake GitHub holds.

use std::path::Path;

use muster_client::Problem;
use serde_json::{Value, json};

use crate::fleet::git;
use crate::github::FakeGithub;
use crate::story::REPOSITORIES;

const OWNER: &str = "demo";

/// Each task with its fields and its comments, oldest first.
fn tasks() -> Vec<(&'static str, u32, Value, Vec<Value>)> {
    let green = json!({"lint": "SUCCESS", "test": "SUCCESS"});
    vec![
        (
            "infra",
            4,
            json!({"title": "Alert when backups stop", "assignees": ["you"], "labels": ["model:s"],
            "body": "Nobody noticed for **three days**.\n\n- [ ] alert after 26 hours\n- [ ] test a restore"}),
            vec![],
        ),
        (
            "storefront",
            31,
            json!({"kind": "pr", "title": "Lazy-load product images", "head_branch": "lazy-images",
            "checks": green, "mergeable": "CONFLICTING", "behind": true}),
            vec![],
        ),
        (
            "api",
            17,
            json!({"kind": "pr", "title": "Cache exchange rates", "head_branch": "cache-rates",
            "checks": green, "behind": true, "decision": "APPROVED", "body": "Rates are kept for an hour."}),
            vec![],
        ),
        (
            "storefront",
            33,
            json!({"kind": "pr", "title": "Bump the bundler", "author": "update-bot",
            "head_branch": "bump-bundler", "reviewers": ["you"], "checks": {"test": "PENDING"}}),
            vec![],
        ),
        (
            "api",
            18,
            json!({"kind": "pr", "title": "Retry failed webhooks", "head_branch": "retry-webhooks",
            "checks": {"lint": "SUCCESS", "test": "FAILURE"}, "decision": "CHANGES_REQUESTED",
            "body": "A webhook is tried *five times*, with a growing pause."}),
            vec![
                json!({"author": "review-bot", "line": ["src/orders.py", 2],
                "text": "This retries a `400` too. Perhaps:\n\n```python\nif status < 500:\n    return\n```"}),
                json!({"author": "review-bot", "review": "CHANGES_REQUESTED", "text": "One test fails, and see the comment above."}),
            ],
        ),
    ]
}

/// Fills it, and gives each repository in `code` a remote in `remotes`, where git's config leads
/// GitHub's URLs. So opening a row needs no network.
pub fn fill(github: &FakeGithub, code: &Path, remotes: &Path) -> Result<(), Problem> {
    let control = |message| github.control(message).map_err(Problem::new);
    let remote = |name: &str| remotes.join(OWNER).join(format!("{name}.git"));
    for name in REPOSITORIES.iter().map(|repository| repository.name) {
        git(&code.join(name), &["clone", "--bare", ".", &remote(name).to_string_lossy()])?;
        git(
            &code.join(name),
            &["remote", "add", "origin", &format!("https://github.com/{OWNER}/{name}.git")],
        )?;
    }
    control(json!({"advance": {"seconds": -6 * 3600}}))?;
    for (name, number, mut fields, comments) in tasks() {
        let task = format!("{OWNER}/{name}#{number}");
        if let (Some(branch), Some(title)) =
            (fields["head_branch"].as_str(), fields["title"].as_str())
        {
            let head =
                git(&remote(name), &["commit-tree", "-p", "HEAD", "-m", title, "HEAD^{tree}"])?;
            for reference in [format!("refs/heads/{branch}"), format!("refs/pull/{number}/head")] {
                git(&remote(name), &["update-ref", &reference, &head])?;
            }
            fields["head"] = head.into();
        }
        control(json!({"put": {"task": task, "set": fields}}))?;
        for mut comment in comments {
            comment["task"] = task.as_str().into();
            control(json!({"advance": {"seconds": 60}}))?;
            control(json!({"comment": comment}))?;
        }
        control(json!({"advance": {"seconds": 3600}}))?;
    }
    control(json!({"advance": {"seconds": 3600 - 120}})).map(drop)
}
