"""The real Claude Code."""

import time
from pathlib import Path

import fleet
import flows

TIER = {"alias": "T", "args": ["--model", "sonnet", "--effort", "low"]}


class Claude(flows.Thorough, fleet.Fleet):
    agent = "claude"
    # The scripted model cannot play the reviewer behind the default, automatic mode.
    config = {
        "agents": {"claude": {"args": ["--permission-mode", "manual"], "models": {"tiers": [TIER]}}}
    }
    changed = {
        "!touch ran": " !touch ran",
        "/clear": "\\/clear",
        "exit": "\\exit",
        "quit": "\\quit",
    }
    model, effort = "sonnet", "low"

    def trust(self, agent: fleet.Session) -> None:
        """A new dialog can put its selection back on "No, exit", so Enter waits until it stays."""

        def is_trusted() -> bool:
            if "❯ No, exit" in agent.screen():
                agent.answer("down")
            deadline = time.monotonic() + 2
            while "❯ Yes, I trust" in agent.screen():
                if time.monotonic() > deadline:
                    agent.answer("enter")
                    break
                time.sleep(0.1)
            return agent.receipt("p1")["hold"] != "dialog"

        agent.wait("trusting the folder", is_trusted)

    def use_subscription(self) -> None:
        del self.env["ANTHROPIC_API_KEY"]
        self.env["CLAUDE_CODE_OAUTH_TOKEN"] = "dummy"

    def test_an_api_keys_rate_limit_is_only_an_error(self) -> None:
        agent = self.new("--prompt", "LIMIT")
        self.assertIn("429", agent.wait_for_finish("p1", "submitted")["reason"])
        self.assertEqual(agent.ask("again")["text"], "again")
        self.assertEqual(self.records("--type", "session.limit_hit"), [])

    def test_a_start_up_dialog_that_reports_nothing_is_waiting(self) -> None:
        config = Path(self.env["MUSTER_HOME"], "config.yaml")
        config.write_text("agent: {skip_permissions: true}")
        agent = self.new("--prompt", "never sent")
        agent.wait_for_hold("p1", "dialog")
        self.assertIn("Bypass Permissions", agent.row()["evidence"])

    def test_a_background_job_shows_until_it_ends(self) -> None:
        agent = self.new()
        command = "until [ -e stop ]; do sleep 0.2; done"
        agent.send(f'CALL Bash {{"command": "{command}", "run_in_background": true}}')
        agent.wait("a job", lambda: agent.row()["background_jobs"] or agent.row()["needs_you"])
        if agent.row()["needs_you"]:
            agent.wait_for_text("1. Yes")
            agent.answer("enter")
        agent.wait_for_finish("p1")
        agent.wait("one job", lambda: agent.row()["background_jobs"] == 1)
        (agent.path / "stop").touch()
        agent.wait("no jobs", lambda: agent.row()["background_jobs"] == 0)
