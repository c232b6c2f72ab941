"""A tmux server on a private socket with a cleared environment, and its windows as styled text."""

import re
import shutil
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

# Nothing takes this long, even on a machine that is doing much else.
DEADLINE_SECONDS = 60
CONFIG = """
set -g status off
set -g default-terminal xterm-256color
set -s escape-time 0
set -s exit-empty off
set -as terminal-features xterm-256color:RGB
"""
# A control sequence, a link, or one code point.
TOKEN = re.compile(r"\x1b\[([\d;:]*)m|\x1b\].*?\x1b\\|(.)", re.DOTALL)
ATTRIBUTES = {1: "bold", 2: "dim", 3: "italic", 5: "blink", 7: "inverse", 8: "hidden", 9: "strike"}

# The terminal's default, an index into its palette, or red, green and blue.
Color = None | int | tuple[int, ...]


@dataclass(frozen=True)
class Style:
    foreground: Color = None
    background: Color = None
    underline: int = 0
    underline_color: Color = None
    attributes: frozenset[str] = frozenset()


class Glyph(NamedTuple):
    """One code point. A wide character is one glyph, and a mark on it is another."""

    text: str
    style: Style


Row = list[Glyph]


class Tmux:
    """Its programs have `folder` as their home, and no variable but those of `environment`."""

    def __init__(self, folder: Path, **variables: str) -> None:
        program = shutil.which("tmux")
        if program is None:
            raise SystemExit("tmux is not installed.")
        (folder / "tmux.conf").write_text(CONFIG)
        self.command = [program, "-u", "-S", f"{folder}/tmux.sock", "-f", f"{folder}/tmux.conf"]
        self.environment = {
            "HOME": str(folder),
            "TMPDIR": str(folder),
            "PATH": "/usr/bin:/bin",
            "SHELL": "/bin/sh",
            "LANG": "C.UTF-8",
            "TZ": "UTC",
        } | variables

    def run(self, *args: str) -> str:
        return subprocess.check_output(
            [*self.command, *args], env=self.environment, encoding="utf-8", timeout=DEADLINE_SECONDS
        )

    def open(self, argv: Sequence[str], size: tuple[int, int], folder: Path) -> "Window":
        """`size` is columns and rows."""
        where = ["-x", str(size[0]), "-y", str(size[1]), "-c", str(folder)]
        name = self.run("new-session", "-dP", "-F", "#{session_id}", *where, "env", *argv)
        return Window(self, name.strip())

    def stop(self) -> None:
        subprocess.run([*self.command, "kill-server"], env=self.environment, capture_output=True)


@dataclass(frozen=True)
class Window:
    tmux: Tmux
    name: str

    def run(self, command: str, *args: str) -> str:
        return self.tmux.run(command, "-t", self.name, *args)

    def press(self, *keys: str) -> None:
        """Each is a key by tmux's name for it, or else text."""
        self.run("send-keys", "--", *keys)

    def numbers(self, *names: str) -> tuple[int, ...]:
        """The values of these format variables."""
        answer = self.run("display-message", "-p", " ".join(f"#{{{name}}}" for name in names))
        return tuple(map(int, answer.split()))

    def text(self) -> str:
        return self.run("capture-pane", "-p")

    def rows(self) -> list[Row]:
        return parse(self.run("capture-pane", "-peN"))

    def wait_for_text(self, text: str) -> None:
        wait(lambda: None if text in (screen := self.text()) else f"No {text!r} in:\n{screen}")


def wait(objection: Callable[[], str | None]) -> None:
    """Returns once there is no objection. At the deadline, raises the last one."""
    deadline = time.monotonic() + DEADLINE_SECONDS
    while (reason := objection()) is not None:
        if time.monotonic() > deadline:
            raise TimeoutError(reason)
        time.sleep(0.02)


def parse(capture: str) -> list[Row]:
    rows: list[Row] = [[]]
    style = Style()
    for token in TOKEN.finditer(capture):
        codes, text = token.groups()
        if codes is not None:
            style = restyle(style, codes)
        elif text == "\n":
            rows.append([])
        elif text is not None and text >= " ":
            rows[-1].append(Glyph(text, style))
    return rows[:-1]


def restyle(style: Style, parameters: str) -> Style:
    """Knows the codes that tmux writes, which turns an attribute off by starting afresh."""
    codes = iter(parameters.split(";"))

    def extended() -> Color:
        if next(codes) == "5":
            return int(next(codes))
        return tuple(int(next(codes)) for _ in range(3))

    for parameter in codes:
        first, _, variant = parameter.partition(":")
        match code := int(first or 0):
            case 0:
                style = Style()
            case 4:
                style = replace(style, underline=int(variant or 1))
            case 38 | 39:
                style = replace(style, foreground=extended() if code == 38 else None)
            case 48 | 49:
                style = replace(style, background=extended() if code == 48 else None)
            case 58 | 59:
                style = replace(style, underline_color=extended() if code == 58 else None)
            case _ if code // 10 in (3, 9):
                style = replace(style, foreground=code % 10 + 8 * (code >= 90))
            case _ if code // 10 in (4, 10):
                style = replace(style, background=code % 10 + 8 * (code >= 100))
            case _:
                style = replace(style, attributes=style.attributes | {ATTRIBUTES[code]})
    return style
