"""The real agents on the bus, with no configuration of their own."""

import json
import re
import subprocess
from pathlib import Path

import fleet
from fleet import MODEL_LOG, Json, Session

PREFIXES = {
    "claude": "mcp__muster__",
    "codex": "mcp__muster__",
    "copilot": "muster-",
    "opencode": "muster_",
}


def directive(agent: str, tool: str, arguments: Json) -> str:
    return f"CALL {PREFIXES[agent]}{tool} {json.dumps(arguments)}"


class Bus(fleet.Fleet):
    # In this mode it asks before any tool that has not been allowed.
    config = {"agents": {"claude": {"args": ["--permission-mode", "manual"]}}}

    def start(self, agent: str) -> Session:
        self.agent = agent
        session = self.new("--here") if agent in ("copilot", "opencode") else self.new()
        session.wait_for_state("idle")
        return session

    def call(self, session: Session, tool: str, arguments: Json) -> str:
        """What the model is given as the tool's result."""
        start = MODEL_LOG.stat().st_size
        request = session.ask(directive(session.row()["agent"], tool, arguments))
        self.assertTrue(request["briefed"])

        def results() -> list[str]:
            entries = map(json.loads, MODEL_LOG.read_bytes()[start:].split(b"\n")[:-1])
            return [entry["text"] for entry in entries if entry["kind"] == "tool_result"]

        session.wait(f"the result of {tool}", results)
        return "\n".join(results())

    def assert_token_is_in_no_file(self, session: Session) -> None:
        variables = Path(f"/proc/{session.row()['pid']}/environ").read_text()
        [signature] = re.findall(r"\0MUSTER_BUS_TOKEN=[^\0]*\.(\w+)", f"\0{variables}")
        # The agents' own programs are in .lab.
        search = ["grep", "-rlF", "--exclude-dir=.lab", signature, Path.home()]
        self.assertEqual(subprocess.run(search, stdout=subprocess.PIPE, text=True).stdout, "")

    def test_claude_asks_codex_and_a_note_outlasts_the_daemon(self) -> None:
        claude, codex = self.start("claude"), self.start("codex")
        # The question tells the scripted model what to answer.
        question = directive("codex", "reply_request", {"text": "port 8443"})
        result = self.call(claude, "ask_session", {"session": codex.id, "text": question})
        self.assertRegex(result, r'"status": ?"answered".*"answer": ?"port 8443"')

        (answered,) = self.records("--type", "question.answered")
        chain = self.json("why", str(answered["seq"]))
        steps = iter((it["type"], it["session"], it["by"]) for it in chain)
        for step in [
            ("prompt.queued", claude.id, None),
            ("question.asked", codex.id, claude.id),
            ("prompt.queued", codex.id, claude.id),
            ("prompt.written", codex.id, None),
            ("question.answered", codex.id, codex.id),
        ]:
            self.assertIn(step, steps, chain)

        self.call(claude, "post_note", {"text": "written by Claude", "tags": ["auth"]})
        pids = [claude.row()["pid"], codex.row()["pid"]]
        self.kill_daemon()
        self.assertIn("written by Claude", self.call(codex, "read_notes", {"tags": ["auth"]}))
        self.call(codex, "post_note", {"text": "written by Codex"})
        self.assertIn("written by Codex", self.call(claude, "read_notes", {}))
        self.assertEqual([claude.row()["pid"], codex.row()["pid"]], pids)
        for session in (claude, codex):
            self.assert_token_is_in_no_file(session)

    def test_a_notice_approves_nothing_at_codex_s_dialog(self) -> None:
        claude, codex = self.start("claude"), self.start("codex")
        codex.send("RUN touch approved")
        codex.wait_for_state("waiting")
        result = self.call(claude, "notify_session", {"session": codex.id, "text": "y"})
        self.assertRegex(result, r'"status": ?"held", ?"reason": ?"dialog"')
        self.assertEqual(codex.row()["state"], "waiting")
        codex.answer("esc")
        codex.wait_for_finish(self.records("--type", "notice.sent")[0]["data"]["prompt"])
        self.assertFalse((codex.path / "approved").exists())

    def joins(self, agent: str) -> None:
        session = self.start(agent)
        self.call(session, "post_note", {"text": f"written by {agent}"})
        self.assertEqual(self.json("notes")[0]["session"], session.id)
        self.kill_daemon()
        self.assertIn(f"written by {agent}", self.call(session, "read_notes", {}))
        self.assert_token_is_in_no_file(session)

    def test_copilot_joins(self) -> None:
        self.joins("copilot")

    def test_opencode_joins(self) -> None:
        # With a plugin it first tries to install a package, for over a minute without a network.
        self.env["npm_config_offline"] = "true"
        self.joins("opencode")
