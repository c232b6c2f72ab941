"""Drives muster through its command line, and reads what the scripted model received."""

import json
import os
import signal
import subprocess
import tempfile
import termios
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

Json = dict[str, Any]

MUSTER = Path(__file__).parent / "muster"
MODEL_LOG = Path(os.environ.get("MODEL_LOG", ""))
# Generous, because OpenCode alone can take 20 s to start on an idle machine.
PATIENCE_SECONDS = 120


class Fleet(unittest.TestCase):
    """Each test gets a muster home, and so a daemon, of its own."""

    agent = ""
    config: Json = {}
    cwd: str | None = None
    maxDiff = 2000

    def setUp(self) -> None:
        home = Path(tempfile.mkdtemp(dir=Path.home()))
        (home / "config.yaml").write_text(json.dumps(self.config))
        self.env = {**os.environ, "MUSTER_HOME": str(home)}
        self.log_start = MODEL_LOG.stat().st_size
        self.addCleanup(self.muster, "daemon", "stop", "--all")

    def muster(self, *args: str, stdin: str = "", code: int | None = 0) -> str:
        done = subprocess.run(
            [MUSTER, *args],
            input=stdin,
            env=self.env,
            cwd=self.cwd,
            capture_output=True,
            text=True,
            timeout=2 * PATIENCE_SECONDS,
        )
        if code not in (None, done.returncode):
            self.fail(f"muster {args} exited with {done.returncode}: {done.stderr}{done.stdout}")
        return done.stdout

    def json(self, verb: str, *args: str, stdin: str = "") -> Any:
        return json.loads(self.muster(verb, "--json", *args, stdin=stdin))

    def new(self, *args: str) -> "Session":
        made = self.json("new", "--agent", self.agent, *args)
        return Session(self, made["session"], made["workspace"], Path(made["path"]))

    def records(self, *args: str) -> list[Json]:
        return [json.loads(line) for line in self.muster("log", "--json", *args).splitlines()]

    def kill_daemon(self) -> None:
        os.kill(self.json("daemon", "status")["pid"], signal.SIGKILL)

    def slow_turn(self) -> tuple[str, Callable[[], None]]:
        """A prompt that the model goes on answering, and what makes it finish."""
        end = Path(tempfile.mkdtemp(), "end")
        return f"SLOW {end}", end.touch

    def requests(self) -> list[Json]:
        """The prompts that the model has been sent during this test."""
        lines = MODEL_LOG.read_bytes()[self.log_start :].split(b"\n")[:-1]
        return [entry for entry in map(json.loads, lines) if entry["kind"] == "prompt"]

    def received(self) -> list[str]:
        return [request["text"] for request in self.requests()]


class Terminal:
    """Runs muster in a terminal of its own until the test ends."""

    def __init__(self, fleet: Fleet, args: list[str], columns: int, rows: int) -> None:
        self.keyboard, theirs = os.openpty()
        termios.tcsetwinsize(theirs, (rows, columns))
        command = ["setsid", "--ctty", MUSTER, *args]
        viewer = subprocess.Popen(
            command, stdin=theirs, stdout=theirs, stderr=theirs, env=fleet.env
        )
        os.close(theirs)
        handle, self.output = tempfile.mkstemp()
        self.forgotten = 0
        reader = subprocess.Popen(
            ["cat"], stdin=self.keyboard, stdout=handle, stderr=subprocess.DEVNULL
        )
        for descriptor in (handle, self.keyboard):
            fleet.addCleanup(os.close, descriptor)
        for process in (viewer, reader):
            fleet.addCleanup(process.wait)
            fleet.addCleanup(process.kill)

    def type(self, keys: str) -> None:
        os.write(self.keyboard, keys.encode())

    def forget(self) -> None:
        self.forgotten = Path(self.output).stat().st_size

    def has_shown(self, text: str) -> bool:
        return text.encode() in Path(self.output).read_bytes()[self.forgotten :]


class Session:
    def __init__(self, fleet: Fleet, id: str, workspace: str, path: Path) -> None:
        self.fleet, self.id, self.workspace, self.path = fleet, id, workspace, path

    def row(self) -> Json:
        rows = (row for workspace in self.fleet.json("ls") for row in workspace["sessions"])
        return next((row for row in rows if row["id"] == self.id), {})

    def screen(self) -> str:
        return self.fleet.muster("read", self.id, code=None)

    def screen_below(self) -> list[str]:
        """The rows that a dialog's options are in. Those above it may blink."""
        return [row for row in self.screen().splitlines() if row.strip()][-5:]

    def keys(self, *keys: str) -> None:
        self.fleet.muster("keys", self.id, *keys)

    def attach(self, columns: int, rows: int) -> None:
        """Keeps a viewer of this size attached until the test ends."""
        Terminal(self.fleet, ["attach", self.id], columns, rows)

    def send(self, text: str, *args: str) -> str:
        return self.fleet.json("send", self.id, *args, stdin=text)[0]["prompt"]

    def receipt(self, prompt: str) -> Json:
        return next(it for it in self.fleet.json("prompts", self.id) if it["prompt"] == prompt)

    def wait(self, what: str, is_so: Callable[[], Any]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not is_so():
            if time.monotonic() > deadline:
                log = self.fleet.muster("log", "--session", self.id).splitlines()[-25:]
                seen = "\n".join([str(self.row())[:1500], self.screen(), *log])
                self.fleet.fail(f"{self.id} never got to: {what}\n{seen}")
            time.sleep(0.1)

    def answer(self, key: str) -> None:
        """Presses a key at a dialog, again if need be: a new dialog ignores keys for a moment."""

        def is_taken() -> bool:
            before, deadline = self.screen_below(), time.monotonic() + 5
            self.keys(key)
            while self.screen_below() == before and time.monotonic() < deadline:
                time.sleep(0.1)
            return self.screen_below() != before

        self.wait(f"taking {key}", is_taken)

    def wait_for_state(self, state: str) -> None:
        self.wait(state, lambda: self.row().get("state") == state)

    def wait_for_text(self, text: str) -> None:
        self.wait(f"showing {text!r}", lambda: text in self.screen())

    def wait_for_hold(self, prompt: str, reason: str) -> None:
        self.wait(f"holding {prompt} for {reason}", lambda: self.receipt(prompt)["hold"] == reason)

    def wait_for_finish(self, prompt: str, status: str = "answered") -> Json:
        def is_final() -> bool:
            receipt = self.receipt(prompt)
            # Evidence may yet come for an unconfirmed prompt.
            return receipt["finished"] and receipt["status"] != "unconfirmed"

        self.wait(f"finishing {prompt}", is_final)
        receipt = self.receipt(prompt)
        self.fleet.assertEqual(receipt["status"], status, f"{receipt['reason']}\n{self.screen()}")
        return receipt

    def ask(self, text: str) -> Json:
        """Sends a text, waits for the answer, and gives the model's request."""
        self.wait_for_finish(self.send(text))
        return self.fleet.requests()[-1]

    def restart(self) -> None:
        run = self.row()["run"]
        self.fleet.muster("restart", self.id)
        self.wait("the next run", lambda: self.row()["run"] > run)
        self.wait_for_state("idle")
