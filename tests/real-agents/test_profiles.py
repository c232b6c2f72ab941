"""Profiles, deploy, run, exec and confinement, with each real CLI."""

import ctypes
import json
import re
import struct
import subprocess
from pathlib import Path

import accounts
import fleet
import probes

MANUAL = ["--permission-mode", "manual"]


def hide_landlock() -> None:
    """From here on, this process is told that the kernel has no `landlock_create_ruleset`."""
    load_number, unless_equal, give = 0x20, 0x15, 0x06
    create_ruleset, no_such_call, allow = 444, 0x50000 | 38, 0x7FFF0000
    steps = [(load_number, 0, 0, 0), (unless_equal, 0, 1, create_ruleset)]
    steps += [(give, 0, 0, no_such_call), (give, 0, 0, allow)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    libc, no_new_privileges, set_seccomp = ctypes.CDLL(None), 38, 22
    libc.prctl(no_new_privileges, 1, 0, 0, 0)
    libc.prctl(set_seccomp, 2, struct.pack("HP", len(steps), ctypes.addressof(code)), 0, 0)


class Claude(probes.Probes, accounts.Accounts):
    agent = "claude"
    headless = ["--print", "--dangerously-skip-permissions"]
    asking = ["--print", *MANUAL]
    priced: list[str] = []
    prompts = {
        "read_file": 'CALL Read {"file_path": "PATH"}',
        "modify_file": 'CALL Write {"file_path": "PATH", "content": "x"}',
    }
    signals = {"messages": "tool said", "tool_calls": "tool_use", "token_usage": "output_tokens"}

    def probe_credentials(self) -> None:
        login = {"accessToken": "dummy", "expiresAt": 2**42, "scopes": ["user:inference"]}
        file = self.folders["two"] / ".credentials.json"
        file.write_text(json.dumps({"claudeAiOauth": login}))
        key = self.env.pop("ANTHROPIC_API_KEY")
        said = [self.said_by("run", "--profile", it, "--", "auth", "status") for it in self.folders]
        self.env["ANTHROPIC_API_KEY"] = key
        file.unlink()
        self.assertEqual([json.loads(it)["loggedIn"] for it in said], [False, True])

    def probe_bypass_enable(self) -> None:
        self.assertFalse(self.runs_unasked("--bypass", "enable", "--", *MANUAL))
        switch = {"subtype": "set_permission_mode", "mode": "bypassPermissions"}
        request = json.dumps({"type": "control_request", "request_id": "1", "request": switch})
        stream = ["--", *self.asking, "--verbose"]
        stream += ["--input-format=stream-json", "--output-format=stream-json"]
        for level, outcome in [([], "error"), (["--bypass", "enable"], "success")]:
            said = self.said_by("run", *level, *stream, stdin=f"{request}\n")
            self.assertIn(f'"subtype":"{outcome}","request_id":"1"', said)

    def probe_bypass_activate(self) -> None:
        self.assertTrue(self.runs_unasked("--bypass", "activate"))

    def probe_signal_goal_status(self) -> None:
        self.deploy()
        self.turn("/goal the tests pass")
        transcripts = "".join(it.read_text() for it in self.folders["one"].rglob("*.jsonl"))
        self.assertIn("stop-verify-guard: The goal", transcripts)

    def probe_verdict_ask(self) -> None:
        ask = """echo '{"verdict": "ask", "reason": "Sure?"}'"""
        allowed = ["--", *MANUAL, "--allowedTools", "Bash", "--add-dir", str(self.scratch)]
        self.deploy()
        self.assertTrue(self.runs_unasked(*allowed))
        self.deploy(hooks={"unsure": {"events": ["pre_tool_use"], "command": ask}})
        self.assertFalse(self.runs_unasked(*allowed))

    def test_a_turn_that_times_out_is_priced_from_its_transcript(self) -> None:
        begun = self.scratch / "begun"
        prompt = f"RUN sleep 1; touch {begun}; tail -f /dev/null"
        # A busy machine takes longer to get as far as the command.
        for seconds in (6, 24, 96):
            args = ["--bypass=activate", f"--timeout={seconds}", "--", "--model=claude-opus-5"]
            envelope = json.loads(self.muster("exec", *args, stdin=prompt, code=124))
            if begun.exists():
                break
        self.assertEqual((envelope["cost_source"], envelope["output_tokens"]), ("transcript", 10))

    def test_confinement_works_without_a_profile(self) -> None:
        Path(self.env["MUSTER_HOME"], "config.yaml").write_text("agent: {confine: true}")
        agent = self.new("--here", "--prompt", "hello")
        agent.wait_for_finish("p1")

    def test_without_landlock_a_confined_spawn_is_refused(self) -> None:
        self.configure(agent={"confine": True})
        start = [fleet.MUSTER, "daemon", "start"]
        subprocess.run(start, env=self.env, preexec_fn=hide_landlock, stdout=subprocess.DEVNULL)
        self.assertIn("this kernel has no Landlock", self.said_by("new", "refused"))
        self.assertEqual(self.json("ls"), [])


class Codex(probes.Probes, accounts.Accounts):
    agent = "codex"
    # Only a model that Codex knows gets the tool for patches.
    priced = ["--model", "gpt-5.6-sol"]
    trusting = ["exec", "--dangerously-bypass-hook-trust", *priced]
    headless = [*trusting, "--dangerously-bypass-approvals-and-sandbox"]
    asking = [*trusting, "--approve-for-me"]
    prompts = {
        "modify_file": r'CALL apply_patch "*** Begin Patch\n*** Add File: PATH\n+x\n*** End Patch"'
    }
    signals = {"messages": "tool said", "tool_calls": "_call", "token_usage": "output_tokens"}

    def probe_credentials(self) -> None:
        self.muster("run", "--profile", "two", "--", "login", "--with-api-key", stdin="dummy")
        exists = [(folder / "auth.json").exists() for folder in self.folders.values()]
        self.assertEqual(exists, [False, True])

    def probe_bypass_activate(self) -> None:
        """The scripted model cannot play the reviewer, but it shows that one was asked."""
        self.assertFalse(self.runs_unasked("--bypass", "activate"))
        self.assertIn("approval review", self.last_request()["text"])

    def probe_bypass_no_sandbox(self) -> None:
        self.assertFalse(self.runs_unasked())
        self.assertTrue(self.runs_unasked("--bypass", "no-sandbox"))

    def test_the_guard_works_once_a_person_has_trusted_it(self) -> None:
        def trust() -> str:
            findings = json.loads(self.muster("doctor", "--json", "--profile", "one"))["findings"]
            return next(it["message"] for it in findings if it["check"] == "hook_trust")

        self.deploy()
        self.assertIn("untrusted", trust())
        agent = self.new("--here")
        agent.wait_for_text("Hooks need review")
        agent.answer("down")
        agent.answer("enter")
        agent.wait("trust on record", lambda: "unknown" in trust())
        self.deploy(hooks={"more": {"events": ["pre_tool_use"], "command": "true"}})
        self.muster("exec", "--bypass", "no-sandbox", stdin="RUN git stash")
        self.assertIn("command-guard", self.last_request()["text"])


class Copilot(probes.Probes, accounts.Accounts):
    agent = "copilot"
    headless = ["--silent", "--allow-all"]
    mcp_tool = "{}-ping"
    prompts = {
        "read_file": 'CALL view {"path": "PATH"}',
        "modify_file": 'CALL create {"path": "PATH", "file_text": "x"}',
    }
    signals = {"messages": "tool said", "tool_calls": "tool.execution_start"}

    def plain(self, file: Path) -> bytes:
        return re.sub(rb"<current_datetime>.*?</current_datetime>(\\n)*", b"", file.read_bytes())


class OpenCode(probes.Probes, accounts.Accounts):
    agent = "opencode"
    headless = ["run", "--auto"]
    asking = ["run"]
    mcp_tool = "{}_ping"
    prompts = {
        "read_file": 'CALL read {"filePath": "PATH"}',
        "modify_file": 'CALL write {"filePath": "PATH", "content": "x"}',
    }

    def setUp(self) -> None:
        super().setUp()
        self.env["OPENCODE_CONFIG_CONTENT"] = json.dumps({"permission": {"bash": "ask"}})
