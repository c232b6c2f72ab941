"""What must hold for more than one agent. Each test file mixes these into a Fleet."""

import subprocess
import tempfile
import time
from pathlib import Path

from fleet import Session, Terminal

LINES = "\n".join("" if n % 7 == 3 else f"{' ' * (n % 3)}line {n}" for n in range(120))
LARGE = "\n".join(f"{n:04} {'x' * 45}" for n in range(1000))
# One transparent pixel.
IMAGE = bytes.fromhex(
    "89504e470d0a1a0a0000000d49484452000000010000000108060000001f15c489"
    "0000000d49444154789c63f8cfc0f01f00050001ff89993d1d0000000049454e44ae426082"
)


class Thorough:
    """For the agents whose every state and quirk has been measured."""

    # What the model gets in place of a text, where that differs.
    changed: dict[str, str] = {}
    # The model and effort of tier T, which each test file configures.
    model, effort = "", ""

    def trust(self, agent: Session) -> None:
        agent.answer("enter")

    def use_subscription(self) -> None:
        """Logs in, where that matters, in the way that has usage limits."""

    def test_main_flow_survives_a_killed_daemon(self) -> None:
        agent = self.new("--prompt", f"fix the {self.agent} bug")
        name = f"fix-the-{self.agent}-bug"
        self.assertEqual(agent.workspace, f"demo/{name}")
        self.muster("send", name, "--text", "now add a test", "--wait", "answered")
        self.assertEqual(self.received(), [f"fix the {self.agent} bug", "now add a test"])
        before = agent.row()
        self.kill_daemon()
        self.assertEqual(agent.row()["pid"], before["pid"])
        agent.wait_for_text("echo: now add a test")

        # A turn that ends while the daemon is down still gets its receipt.
        text, finish = self.slow_turn()
        slow = agent.send(text, "--wait", "submitted")
        self.kill_daemon()
        finish()
        agent.wait_for_text("slow done")
        agent.wait_for_finish(slow)
        self.assertEqual(self.received()[2:], [text])
        types = iter(record["type"] for record in self.records())
        steps = ["workspace.created", "session.spawned", "prompt.written", "prompt.submitted"]
        for step in [*steps, "prompt.answered", "daemon.started"]:
            self.assertIn(step, types)

    def test_texts_arrive_once_whole_and_as_the_users_own_words(self) -> None:
        agent = self.new()
        image = agent.path / "shot.png"
        image.write_bytes(IMAGE)
        texts = [
            "one line",
            LINES,
            LARGE,
            "日本語、Ελληνικά, עברית, می\u200cخواهم and 👩\u200d💻",
            "!touch ran",
            "/clear",
            "/etc/hosts is wrong",
            "exit",
            "quit",
            str(image),
            "ends in \\",
            "ends in $",
            "look at @README.md",
        ]
        for text in texts:
            agent.ask(text)
        self.assertEqual(self.received(), [self.changed.get(text, text) for text in texts])
        self.assertFalse((agent.path / "ran").exists())

    def test_lines_arrive_whole_in_a_small_window(self) -> None:
        agent = self.new()
        agent.wait_for_state("idle")
        agent.attach(columns=50, rows=10)
        agent.wait(
            "the small size",
            lambda: (
                max(map(len, agent.screen().splitlines()), default=99) <= 50
                and len(agent.screen().splitlines()) <= 10
            ),
        )
        self.assertEqual(agent.ask(LINES)["text"], LINES)

    def test_prompts_are_held_mid_turn_over_a_draft_and_at_a_dialog(self) -> None:
        slow, finish = self.slow_turn()
        agent = self.new("--prompt", slow)
        agent.wait_for_state("working")
        prompt = agent.send("after the turn")
        agent.wait_for_hold(prompt, "busy")
        finish()
        agent.wait_for_finish(prompt)
        self.assertIn("slow done", agent.screen())

        agent.keys(*"half")
        prompt = agent.send("after the draft")
        agent.wait_for_hold(prompt, "draft")
        agent.keys(*"way", "left")
        agent.wait_for_text("halfway")
        self.assertNotIn("after the draft", agent.screen())
        agent.keys("enter")
        agent.wait_for_finish(prompt)

        asked = agent.send("RUN touch granted")
        agent.wait_for_state("waiting")
        prompt = agent.send("after the dialog")
        agent.wait_for_hold(prompt, "dialog")
        agent.wait_for_text("1. Yes")
        self.muster("prompts", "release", prompt, code=1)
        self.assertFalse((agent.path / "granted").exists())
        agent.answer("enter")
        agent.wait_for_finish(asked)
        agent.wait_for_finish(prompt)
        self.assertTrue((agent.path / "granted").exists())
        self.assertEqual(
            self.received(),
            [slow, "after the turn", "halfway", "after the draft"]
            + ["RUN touch granted", "after the dialog"],
        )

    def test_a_prompt_is_held_at_a_start_up_dialog(self) -> None:
        repo = tempfile.mkdtemp(dir=Path.home())
        for command in (["init", "-q"], ["commit", "-q", "--allow-empty", "-m", "First"]):
            subprocess.run(["git", "-C", repo, *command], check=True)
        agent = self.new("--repo", repo, "--prompt", "once trusted")
        agent.wait_for_state("waiting")
        agent.wait_for_hold("p1", "dialog")
        agent.wait_for_text("Trust this")
        self.assertEqual(self.received(), [])
        self.trust(agent)
        agent.wait_for_finish("p1")
        self.assertEqual(self.received(), ["once trusted"])

    def test_idle_after_esc_and_after_a_denied_permission(self) -> None:
        agent = self.new()
        for text, state, sign in [
            ("SLOW", "working", "ticking"),
            ("RUN touch no", "waiting", "1. Yes"),
        ]:
            prompt = agent.send(text)
            agent.wait_for_state(state)
            agent.wait_for_text(sign)
            press = agent.answer if state == "waiting" else agent.keys
            press("esc")
            agent.wait_for_state("idle")
            self.assertIn("interrupted", agent.wait_for_finish(prompt, "submitted")["reason"])
        self.assertEqual(agent.ask("carry on")["text"], "carry on")
        self.assertFalse((agent.path / "no").exists())

    def test_a_menu_holds_a_prompt(self) -> None:
        agent = self.new()
        agent.send("/model", "--command")
        agent.wait("a menu", lambda: agent.row()["state"] in ("waiting", "unknown"))
        prompt = agent.send("after the menu")
        agent.wait("a hold", lambda: agent.receipt(prompt)["hold"] in ("dialog", "unknown"))
        agent.answer("esc")
        agent.wait_for_finish(prompt)
        self.assertTrue(self.received()[-1].endswith("after the menu"))

    def test_limit_and_credit_hold_prompts(self) -> None:
        self.use_subscription()
        agent = self.new()
        for text, kind in [("LIMIT", "usage"), ("CREDIT", "credit")]:
            hit, held = agent.send(text), agent.send(f"after {kind}")
            agent.wait_for_state("limited")
            agent.wait_for_hold(held, "limited")
            agent.wait_for_finish(hit, "submitted")
            limit = agent.row()["limit"]
            self.assertEqual((limit["kind"], bool(limit["resets_at"])), (kind, kind == "usage"))
            self.muster("prompts", "release", held)
            agent.wait_for_finish(held)
            agent.wait_for_state("idle")
        self.assertEqual(len(self.records("--type", "session.limit_hit")), 2)

    def test_the_tui_shows_it_types_to_it_and_recovers_it_from_limits(self) -> None:
        self.use_subscription()
        agent = self.new("--prompt", "first words")
        agent.wait_for_finish("p1")
        tui = Terminal(self, [], columns=140, rows=40)
        agent.wait("showing in the TUI", lambda: tui.has_shown("echo: first words"))
        tui.type("\rtyped words")
        agent.wait_for_text("typed words")
        agent.answer("enter")
        agent.wait("answering what was typed", lambda: "echo: typed words" in agent.screen())
        tui.type("]]q")

        before, recovery = agent.row(), "Continue from where you stopped."
        for count, keys in enumerate(["K", "aR"], start=1):
            tui.forget()
            agent.wait_for_finish(agent.send("LIMIT"), "submitted")
            agent.wait_for_state("limited")
            agent.wait("the limit's pill", lambda: tui.has_shown("1 limited"))
            tui.type(keys)
            agent.wait(keys, lambda count=count: self.received().count(recovery) == count)
            agent.wait_for_state("idle")
            self.assertEqual(agent.row()["pid"] == before["pid"], keys == "K")
        self.assertEqual(agent.row()["conversation"], before["conversation"])
        self.assertEqual(self.received()[2:], ["LIMIT", recovery] * 2)

    def test_restart_keeps_conversation_model_and_effort(self) -> None:
        agent = self.new("--tier", "T")

        def ask(text: str) -> str:
            request = agent.ask(text)
            self.assertIn(self.model, request["model"])
            self.assertEqual(request["effort"], self.effort)
            return agent.row()["conversation"]

        def clear() -> None:
            before = agent.row()["conversation"]
            agent.send("/clear", "--command")
            agent.wait("a new conversation", lambda: agent.row()["conversation"] != before)

        agent.wait_for_state("idle")
        agent.restart()
        first = ask("alpha")
        agent.restart()
        agent.wait_for_text("echo: alpha")
        self.assertEqual(ask("beta"), first)
        clear()
        second = ask("gamma")
        agent.restart()
        agent.wait_for_text("echo: gamma")
        self.assertNotIn("alpha", agent.screen())
        self.assertEqual(ask("delta"), second)
        clear()
        agent.restart()
        self.assertEqual(len({first, second, ask("epsilon")}), 3)
        self.assertEqual(len(self.received()), 5)

    def test_two_agents_in_one_worktree_each_resume_their_own(self) -> None:
        one = self.new()
        spawned = self.json("spawn", one.workspace, "--agent", self.agent)
        two = Session(self, spawned["session"], one.workspace, one.path)
        twins = [(one, "apples", "pears"), (two, "pears", "apples")]
        for agent, own, _ in twins:
            agent.ask(own)
        for agent, own, other in twins:
            conversation = agent.row()["conversation"]
            agent.restart()
            agent.wait_for_text(f"echo: {own}")
            self.assertNotIn(other, agent.screen())
            self.assertEqual(agent.row()["conversation"], conversation)


class Brief:
    """One flow through what an adapter does."""

    def interrupts(self, agent: Session) -> bool:
        """It takes two presses of Esc in quick succession, which a busy machine may draw apart."""
        for _ in range(2):
            agent.keys("esc")
            time.sleep(0.2)
        deadline = time.monotonic() + 10
        while (is_working := agent.row()["state"] == "working") and time.monotonic() < deadline:
            time.sleep(0.1)
        return not is_working

    def test_first_prompt_send_dialog_and_restart(self) -> None:
        agent = self.new("--here", "--prompt", "/first words")
        agent.wait_for_finish("p1")
        agent.ask("two\nlines")

        mark = f"{self.agent}-ran"
        agent.send(f"RUN touch {mark}")
        agent.wait_for_state("waiting")
        prompt = agent.send("!after the dialog")
        agent.wait_for_hold(prompt, "dialog")
        self.assertFalse((agent.path / mark).exists())
        agent.answer("enter")
        agent.wait_for_finish(prompt)
        self.assertTrue((agent.path / mark).exists())

        slow = agent.send("SLOW")
        agent.wait_for_text("ticking")
        agent.wait_for_state("working")
        agent.wait("being interrupted", lambda: self.interrupts(agent))
        agent.wait_for_finish(slow, "submitted")

        conversation = agent.row()["conversation"]
        agent.restart()
        agent.wait_for_text("after the dialog")
        agent.ask("last")
        self.assertEqual(agent.row()["conversation"], conversation)
        sent = ["\\/first words", "two\nlines", f"RUN touch {mark}", "\\!after the dialog"]
        # Copilot puts the time before each prompt.
        received = [text.rpartition("</current_datetime>")[2].strip() for text in self.received()]
        self.assertEqual(received, [*sent, "SLOW", "last"])
