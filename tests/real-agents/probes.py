"""Reproduces each "yes" of `muster agent capabilities`. Commands touch only files made here."""

import json
import subprocess
import sys
from pathlib import Path

from fleet import Json

MCP_SERVER = str(Path(__file__).with_name("mcp_server.py"))
EVENTS = ["session_start", "user_prompt_submit", "pre_tool_use", "permission_request"]
EVENTS += ["post_tool_use", "session_stop", "session_end"]


class Probes:
    """Mixed into Accounts. A capability `a.b` is probed by `probe_a_b`, or else `probe_a("b")`."""

    # What the agent calls the tool `ping` of a server.
    mcp_tool = "mcp__{}__ping"
    # A prompt for each operation but running a command, with PATH for the file.
    prompts: dict[str, str] = {}
    # What shows each signal in its transcript.
    signals: dict[str, str] = {}

    def test_every_yes_is_reproduced(self) -> None:
        column = next(it for it in self.json("agent", "capabilities") if it["agent"] == self.agent)
        self.assertIn(column["version"], self.muster("run", "--", "--version"))
        self.calls: list[Json] = []
        for row in column["capabilities"]:
            if row["support"] == "yes":
                with self.subTest(row["capability"]):
                    kind, _, word = row["capability"].replace("-", "_").partition(".")
                    probe = getattr(self, f"probe_{kind}_{word}", None)
                    probe() if probe else getattr(self, f"probe_{kind}")(*filter(None, [word]))

    def probe_profiles(self) -> None:
        self.deploy(system_doc=self.write("doc.md", "mark-one"))
        self.assertIn("mark-one", self.turn("first", "one")["marks"])
        self.assertNotIn("mark-one", self.turn("second", "two")["marks"])
        self.assertEqual(self.profiles_with("first"), ["one"])
        self.assertEqual(self.profiles_with("second"), ["two"])

    def profiles_with(self, words: str) -> list[str]:
        """The profiles whose folder has a conversation in which this was said."""
        found = []
        for name, folder in self.folders.items():
            files = [*folder.rglob("*.jsonl"), *folder.glob("opencode.db*")]
            if any(f"echo: {words}".encode() in self.plain(file) for file in files):
                found.append(name)
        return found

    def plain(self, file: Path) -> bytes:
        return file.read_bytes()

    def probe_moves_conversations(self) -> None:
        self.muster("deploy", "--remove")
        agent = self.new("--here", "--prompt", "mark-early")
        agent.wait_for_finish("p1")
        conversation = agent.row()["conversation"]
        moves = [("two", "mark-later", "mark-early"), ("one", "back", "mark-later")]
        for profile, said, remembered in moves:
            self.muster("restart", agent.id, "--profile", profile)
            self.assertTrue(agent.ask(said)["text"].endswith(said))
            agent.wait_for_state("idle")
            self.assertIn(remembered, self.last_request()["marks"])
            self.assertEqual(agent.row()["conversation"], conversation)
        self.muster("stop", agent.id, "--close")

    def probe_exec(self) -> None:
        envelope = json.loads(self.muster("exec", "--", *self.priced, stdin="hello"))
        self.assertEqual((envelope["output"], envelope["output_tokens"]), ("echo: hello", 10))
        self.assertGreater(envelope["cost_usd"], 0)
        failed = json.loads(self.muster("exec", stdin="CREDIT", code=1))
        self.assertRegex(failed["error"]["message"], "Credit|Quota")

    def probe_system_doc(self) -> None:
        self.deploy(system_doc=[self.write("a.md", "mark-a"), self.write("b.md", "mark-b")])
        self.assertLessEqual({"mark-a", "mark-b"}, set(self.turn("hello")["marks"]))

    def probe_skills(self) -> None:
        self.write("skills/mark-skill/SKILL.md", "---\nname: mark-skill\ndescription: Tests\n---\n")
        self.deploy(skills=[str(self.scratch / "skills")])
        self.assertIn("mark-skill", self.turn("hello")["marks"])

    def probe_mcp_servers(self) -> None:
        command = [sys.executable, MCP_SERVER, "http"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
            try:
                url = f"http://127.0.0.1:{int(server.stdout.readline())}/mcp"
                near = {"command": "python3", "args": [MCP_SERVER], "env": {"WORD": "pong-near"}}
                far = {"url": url, "headers": {"Word": "pong-far"}}
                self.deploy(mcp_servers={"near": near, "far": far})
                for name in ("near", "far"):
                    request = self.turn(f"CALL {self.mcp_tool.format(name)} {{}}")
                    self.assertIn(f"pong-{name}", request["text"])
            finally:
                server.kill()

    def record(self) -> None:
        """Deploys a hook that keeps every payload."""
        self.log = Path(self.write("calls.jsonl", ""))
        self.deploy(hooks={"record": {"events": EVENTS, "command": f"cat >> {self.log}"}})

    def recorded(self) -> list[Json]:
        return [json.loads(line) for line in self.log.read_text().split("\n")[:-1]]

    def probe_hooks(self) -> None:
        self.record()
        self.turn("RUN echo probed")
        self.calls = self.recorded()
        self.assertEqual({call["profile"] for call in self.calls}, {"one"})

    def probe_event(self, event: str) -> None:
        self.assertTrue(next(call for call in self.calls if call["event"] == event)["session_id"])

    def probe_event_permission_request(self) -> None:
        self.record()
        self.said_by("run", "--", *self.asking, stdin="RUN touch asked")
        self.assertIn("permission_request", [call["event"] for call in self.recorded()])

    def probe_operation_run_command(self) -> None:
        self.assertIn("echo probed", [call["command"] for call in self.calls])

    def probe_operation(self, operation: str) -> None:
        self.record()
        path = str(Path("README.md" if operation == "read_file" else f"{self.agent}.txt").resolve())
        self.turn(self.prompts[operation].replace("PATH", path))
        seen = [(call["operation"], call["paths"]) for call in self.recorded()]
        self.assertIn((operation, [path]), seen)

    def probe_signal(self, signal: str) -> None:
        stop = next(call for call in self.calls if call["event"] == "session_stop")
        self.assertIn(self.signals[signal], Path(stop["transcript_path"]).read_text())

    def probe_verdict_deny(self) -> None:
        self.deploy()
        kept = Path(self.write("doomed/file", ""))
        self.assertIn("command-guard", self.turn(f"RUN rm -r {kept.parent}")["text"])
        self.assertTrue(kept.exists())
        self.turn(f"RUN rm {kept}")
        self.assertFalse(kept.exists())

    def probe_verdict_block(self) -> None:
        once = "grep -q '\"stop_hook_active\":true' || { echo mark-unfinished >&2; exit 2; }"
        self.deploy(hooks={"once": {"events": ["session_stop"], "command": once}})
        self.assertIn("mark-unfinished", self.turn("hello")["marks"])

    def runs_unasked(self, *args: str) -> bool:
        """Whether `exec` with these arguments may write outside the repository."""
        made = self.scratch / "made"
        made.unlink(missing_ok=True)
        self.muster("exec", *args, stdin=f"RUN touch {made}")
        return made.exists()

    def test_a_confined_agent_commits_and_writes_nowhere_else(self) -> None:
        self.configure(agent={"confine": True})
        self.muster("deploy")
        main = Path.cwd()
        worktree = self.json("new", f"confined-{self.agent}", "--no-agent")["path"]
        script = "touch a && git add a && git commit -qm confined"
        script += f"; echo x >> {main}/README.md; touch {self.scratch}/escaped"
        before = (main / "README.md").read_text()
        self.cwd = self.env["PWD"] = worktree
        self.assertIn("Permission denied", self.turn(f"RUN {script}")["text"])
        subject = subprocess.check_output(["git", "-C", worktree, "log", "-1", "--format=%s"])
        self.assertEqual(subject, b"confined\n")
        self.assertEqual((main / "README.md").read_text(), before)
        self.assertFalse((self.scratch / "escaped").exists())

        # As a session, its hooks and transcript still give a prompt its receipt.
        self.cwd = self.env["PWD"] = str(main)
        self.muster("deploy", "--remove")
        agent = self.new("--here", "--prompt", "hello")
        agent.wait_for_finish("p1")
        self.assertIn("NoNewPrivs:\t1", Path(f"/proc/{agent.row()['pid']}/status").read_text())
