"""The real Claude Code, started by a mention on the fake GitHub."""

import json
import os
import subprocess
import urllib.request
from pathlib import Path

import fleet

ISSUE = "acme/api#1"


class Mention(fleet.Fleet):
    def setUp(self) -> None:
        github = self.enterContext(
            subprocess.Popen(
                [fleet.MUSTER, "fake-github"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                text=True,
            )
        )
        assert github.stdout
        self.url = github.stdout.readline().strip()
        self.config = {
            "github": {"api_url": self.url, "repositories": ["acme/api"], "poll_seconds": 1},
            # The scripted model cannot play the reviewer behind the default, automatic mode.
            "agents": {"claude": {"args": ["--permission-mode", "manual"]}},
        }
        super().setUp()
        self.env["GH_TOKEN"] = "fake-github-token"

        # Claude trusts this clone already, and so its worktrees.
        hosted = Path(self.env["MUSTER_HOME"], "acme", "api.git")
        subprocess.run(["git", "clone", "--quiet", "--bare", os.getcwd(), hosted], check=True)
        subprocess.run(["git", "remote", "add", "hosted", hosted], check=True)
        self.addCleanup(subprocess.run, ["git", "remote", "remove", "hosted"], check=True)
        self.muster("repo", "add")
        self.muster("sync")

    def open_issue(self, fields: fleet.Json) -> None:
        message = json.dumps({"put": {"task": ISSUE, "set": fields}}).encode()
        headers = {"Content-Type": "application/json"}
        request = urllib.request.Request(f"{self.url}/control", message, headers)
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).close()

    def test_a_mention_starts_the_labelled_model_on_the_implementation_brief(self) -> None:
        body = "The page is blank.\n\n@muster"
        self.open_issue({"title": "Mend the login", "body": body, "labels": ["model:s"]})
        agent = fleet.Session(self, "s1", "", Path())
        agent.wait("being started", agent.row)
        agent.wait_for_finish("p1")

        [request] = self.requests()
        self.assertIn("haiku", request["model"])
        self.assertIn(f"Implement issue {ISSUE}", request["text"])
        self.assertIn("> The page is blank.", request["text"])

        [submitted] = self.records("--type", "prompt.submitted")
        chain = {it["type"]: it for it in self.json("why", str(submitted["seq"]))}
        self.assertEqual(chain["task.posted"]["data"]["post"]["text"], body)
        self.assertEqual(chain["mention.accepted"]["cause"], chain["task.posted"]["seq"])
        self.assertEqual(chain["work.routed"]["data"]["reason"], "label model:s")
