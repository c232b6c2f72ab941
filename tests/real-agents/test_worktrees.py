"""Closing and resuming a worktree, with the real Claude Code and Codex."""

import json
import subprocess
from pathlib import Path

import fleet


class CloseAndResume:
    def test_close_then_resume_continues_the_conversation(self) -> None:
        assert isinstance(self, fleet.Fleet)
        first = self.new(f"closing-{self.agent}")
        (first.path / "draft.txt").write_text("uncommitted")
        first.ask("remember the word walrus")
        first.wait("a checkpoint", lambda: self.json("checkpoints", first.workspace))
        listed = self.json("checkpoints", first.workspace)
        self.assertEqual([it["prompt_text"] for it in listed], ["remember the word walrus"])
        conversation = first.row()["conversation"]
        self.assertEqual(self.json("close", first.workspace)["state"], "parked")
        self.assertFalse(first.path.exists())

        resumed = self.json("resume", first.workspace)
        self.assertFalse(resumed["conversation_lost"])
        second = fleet.Session(self, resumed["session"], first.workspace, first.path)
        after = second.ask("which word was it")
        self.assertEqual(second.row()["conversation"], conversation)
        self.assertEqual(after["remembered"], 1, "the model is sent its earlier answer")
        self.assertIn("echo: remember the word walrus", second.screen())
        self.assertEqual((first.path / "draft.txt").read_text(), "uncommitted")


class Claude(CloseAndResume, fleet.Fleet):
    agent = "claude"

    def test_its_own_worktree_flag_makes_a_workspace_that_resumes(self) -> None:
        hook = [{"hooks": [{"type": "command", "command": f"{fleet.MUSTER} worktree-hook"}]}]
        settings = json.dumps({"hooks": {"WorktreeCreate": hook, "WorktreeRemove": hook}})
        command = ["claude", "--settings", settings, "--worktree", "hooked", "-p", "from outside"]
        subprocess.check_output(command, env=self.env, timeout=fleet.PATIENCE_SECONDS)
        self.assertEqual(self.json("close", "hooked")["agent"], "claude")
        resumed = self.json("resume", "hooked")
        session = fleet.Session(self, resumed["session"], "demo/hooked", Path(resumed["path"]))
        session.wait_for_text("echo: from outside")


class Codex(CloseAndResume, fleet.Fleet):
    agent = "codex"
