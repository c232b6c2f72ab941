"""What muster reads from the files that the real CLIs write, and what they make of its changes."""

import json
import os
import shutil
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

import fleet
from fleet import Json

CCUSAGE = Path(__file__).parent / "ccusage"
BULK = "RUN seq 1 5000"
COMMANDS = {
    "claude": ["claude", "--allowedTools", "Bash", "-p"],
    "codex": ["codex", "exec", "--dangerously-bypass-approvals-and-sandbox"],
    "copilot": ["copilot", "--allow-all-tools", "-p"],
    "opencode": ["opencode", "run"],
}


class History(fleet.Fleet):
    """Each test has a user's home of its own, so it sees no other test's conversations."""

    def setUp(self) -> None:
        super().setUp()
        self.home = Path(tempfile.mkdtemp(dir=Path.home()))
        for name in (".claude.json", ".codex/config.toml", ".config/opencode/opencode.json"):
            (self.home / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(Path.home() / name, self.home / name)
        self.env |= {"HOME": str(self.home), "npm_config_offline": "true"}

    def outside(self, *command: str | Path) -> str:
        done = subprocess.run(
            command,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=fleet.PATIENCE_SECONDS,
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def check_totals(self, agent: str, turns: int) -> Json:
        """The scripted model says that each request took 100 tokens in and 10 out."""
        total = self.json("usage")["total"]
        expected = {"input": 100 * turns, "output": 10 * turns, "cache_read": 0, "cache_write": 0}
        self.assertEqual(total, expected)
        theirs = json.loads(self.outside(CCUSAGE, "daily", "--json", "--offline"))["totals"]
        names = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheCreationTokens")
        self.assertEqual(list(total.values()), [theirs[name] for name in names])
        conversations: list[Json] = self.json("history")
        [found] = conversations
        self.assertEqual((found["agent"], found["cwd"]), (agent, os.getcwd()))
        self.assertEqual(found["skipped_lines"], 0)
        return found

    def compact_and_resume(self, agent: str) -> Json:
        self.outside(*COMMANDS[agent], BULK)
        found = self.check_totals(agent, 2)
        self.assertEqual((found["title"], found["user_messages"]), (BULK, 1))
        transcript, long_ago = Path(found["transcript"]), time.time() - 3600
        os.utime(transcript, (long_ago, long_ago))
        self.assertGreater(self.json("history", "compact", "--yes", "--min-size-kb=1")["bytes"], 0)
        self.assertIn("cut by muster compact", transcript.read_text())

        made = self.json("history", "resume", "--as-session", found["conversation"])
        session = fleet.Session(self, made["session"], made["workspace"], Path.cwd())
        session.wait_for_state("idle")
        self.assertEqual(session.ask("after the cut")["text"], "after the cut")
        session.wait("its usage", lambda: self.records("--type=usage.*", "--session", session.id))
        resumed = self.check_totals(agent, 3)
        self.assertEqual(resumed["conversation"], found["conversation"])

        # Quiet as it looks, and whatever muster knows of it, the agent still has it.
        os.utime(transcript, (long_ago, long_ago))
        own, self.env["MUSTER_HOME"] = self.env["MUSTER_HOME"], tempfile.mkdtemp()
        spared = self.json("history", "compact", "--dry-run", "--min-size-kb=1")["spared"]
        self.env["MUSTER_HOME"] = own
        self.assertEqual([it["reason"] for it in spared], ["an agent has it open"])
        return resumed

    def test_claude_resumes_once_compacted(self) -> None:
        self.compact_and_resume("claude")

    def test_codex_resumes_once_compacted(self) -> None:
        self.compact_and_resume("codex")
        [path] = (self.home / ".codex").glob("thread_history_*.sqlite")
        with closing(sqlite3.connect(path)) as database:
            turns = database.execute("SELECT count(*) FROM thread_turns").fetchone()
        self.assertEqual(turns, (2,), "Codex's own index has stopped following the rollout")

    def test_claude_resumes_as_a_session_what_began_in_a_subfolder(self) -> None:
        below = tempfile.mkdtemp(dir=Path.cwd())
        self.addCleanup(os.rmdir, below)
        self.outside("env", "-C", below, *COMMANDS["claude"], "said down below")
        made = self.json(
            "history", "resume", "--as-session", self.json("history")[0]["conversation"]
        )
        session = fleet.Session(self, made["session"], made["workspace"], Path.cwd())
        session.wait_for_text("said down below")

    def test_copilot_counts_once_across_a_resume(self) -> None:
        self.outside(*COMMANDS["copilot"], "RUN echo hello")
        self.outside("copilot", "--continue", *COMMANDS["copilot"][1:], "again")
        found = self.check_totals("copilot", 3)
        entries = self.json("history", "show", found["conversation"])["entries"]
        roles = ["user", "tool_call", "tool_result", "assistant", "user", "assistant"]
        self.assertEqual([entry["role"] for entry in entries], roles)

    def test_opencode_is_read_from_its_database(self) -> None:
        self.outside(*COMMANDS["opencode"], "RUN", "echo", "hello")
        found = self.check_totals("opencode", 2)
        self.assertEqual((found["last_tool"], found["messages"]), ("bash", 3))
        self.assertEqual(len(self.json("history", "search", "hello")), 1)
