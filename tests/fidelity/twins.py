"""One program, run twice: in a tmux window, and in a pane of the TUI in another tmux window.

Both are read back through tmux, so muster's emulator is never its own judge.
"""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path

from tmux import DEADLINE_SECONDS, Glyph, Row, Style, Tmux, Window, wait

# The TUI's header and hint bar, and the pane's border.
LEFT, TOP = 1, 2
CURSOR = ("cursor_flag", "cursor_x", "cursor_y")
BLANK = Glyph(" ", Style())
STATUS_QUERY, STATUS_ANSWER = "\x1b[5n", b"\x1b[0n"


class World:
    """A throwaway home, with a tmux server and a muster daemon."""

    def __init__(self, binary: Path) -> None:
        self.binary = str(binary)
        self.temporary = tempfile.TemporaryDirectory(prefix="muster-fidelity-")
        self.folder = Path(self.temporary.name).resolve()
        self.tmux = Tmux(self.folder, MUSTER_HOME=f"{self.folder}/muster", LESSHISTFILE="-")

    def muster(self, *args: str) -> dict[str, str]:
        command = [self.binary, "--json", *args]
        output = subprocess.check_output(
            command, env=self.tmux.environment, cwd=self.folder, timeout=DEADLINE_SECONDS
        )
        return dict(json.loads(output))

    def end(self) -> None:
        with self.temporary:
            self.tmux.stop()
            self.muster("daemon", "stop", "--all")

    @contextmanager
    def twins(self, argv: Sequence[str], size: tuple[int, int]) -> Iterator["Twins"]:
        """Each twin has a folder of its own, and starts only once its terminal has this size."""
        columns, rows = size
        sized = f'until [ "$(stty size)" = "{rows} {columns}" ]; do sleep 0.02; done; exec "$@"'
        argv = ["sh", "-c", sized, "sh", *argv]
        workspace = self.muster("new", "--scratch", "--no-agent")
        folders = (Path(tempfile.mkdtemp(dir=self.folder)), Path(workspace["path"]))
        self.muster("spawn", workspace["workspace"], "--", *argv)
        with ExitStack() as stack:
            stack.callback(self.muster, "--yes", "archive", workspace["workspace"])

            def window(argv: Sequence[str], size: tuple[int, int], folder: Path) -> Window:
                opened = self.tmux.open(argv, size, folder)
                stack.callback(opened.run, "kill-session")
                return opened

            tui = window([self.binary], (columns + 2 * LEFT, rows + 2 * TOP), folders[1])
            reference = window(argv, (columns + 2, rows), folders[0])
            reference.run("split-window", "-dh", "-l", "1", "cat")
            # Last, since tmux would give a later window the size of this client.
            attach = ["-u", "TMUX", *self.tmux.command, "attach", "-t", reference.name]
            mirror = window(["env", *attach], (columns + 2, rows), self.folder)
            mirror.wait_for_text("│")
            tui.wait_for_text("Workspaces")
            tui.press("Enter", "]]f")
            wait(lambda: "The sidebar still shows." if "Workspaces" in tui.text() else None)
            yield Twins(reference, mirror, tui, folders)

    def players(self, size: tuple[int, int]) -> AbstractContextManager["Twins"]:
        """Twins that show what `Twins.play` writes."""
        return self.twins(["sh", "-c", "stty raw -echo; tty >tty; exec cat >answers"], size)


@dataclass(frozen=True)
class Twins:
    reference: Window
    # tmux captures no erased cells at the end of a row, whatever their colour. So the reference
    # has a border on its right, and this window shows it with that border.
    mirror: Window
    tui: Window
    folders: tuple[Path, Path]

    def press(self, keys: Sequence[str], awaited: str) -> None:
        """`awaited` is text that only these keys bring about."""
        if keys:
            assert awaited not in self.reference.text(), f"{awaited!r} shows too early"
            self.reference.press(*keys)
            self.tui.press(*keys)
        self.reference.wait_for_text(awaited)

    def play(self, output: str) -> None:
        """Returns once both terminals have taken it in, which they show by answering a query."""
        for folder in self.folders:
            play(folder, output + STATUS_QUERY)

    def difference(self) -> str | None:
        """The first cell, or the cursor, that is not the same in both."""
        rows = zip(
            self.reference.rows(), self.mirror.rows(), self.tui.rows()[TOP:-TOP], strict=True
        )
        for number, (written, mirrored, framed) in enumerate(rows):
            wanted = written + mirrored[len(written) : text_of(mirrored).rfind("│")]
            seen = framed[LEFT:-LEFT]
            pairs = zip_longest(visible(wanted), visible(seen), fillvalue=BLANK)
            for place, (left, right) in enumerate(pairs):
                if left != right:
                    return (
                        f"Row {number}, character {place}:\n"
                        f"tmux:   {left}\n{text_of(wanted)}\nmuster: {right}\n{text_of(seen)}"
                    )
        shown, x, y, columns = self.reference.numbers(*CURSOR, "pane_width")
        # tmux counts a cursor that waits to wrap as being beyond the last column.
        wanted_cursor = (1, min(x, columns - 1) + LEFT, y + TOP) if shown else (0,)
        cursor = self.tui.numbers(*CURSOR)[: len(wanted_cursor)]
        return None if cursor == wanted_cursor else f"The cursor is {cursor}, not {wanted_cursor}."

    def columns_of(self, character: str, row: int, count: int) -> list[int]:
        """Where tmux has put this character in a row of the pane, counted in the TUI's window."""
        self.tui.run("copy-mode")
        for motion in (["top-line"], ["-N", str(row + TOP), "cursor-down"], ["start-of-line"]):
            self.tui.run("send-keys", "-X", *motion)
        columns: list[int] = []
        for _ in range(count):
            self.tui.run("send-keys", "-X", "jump-forward", character)
            columns += self.tui.numbers("copy_cursor_x")
        self.tui.run("send-keys", "-X", "cancel")
        return columns


def play(folder: Path, output: str) -> None:
    answers = folder / "answers"
    wait(lambda: None if answers.exists() else f"No player has started in {folder}.")
    wanted = answers.read_bytes().count(STATUS_ANSWER) + output.count(STATUS_QUERY)
    terminal = os.open((folder / "tty").read_text().strip(), os.O_WRONLY | os.O_NOCTTY)
    with open(terminal, "wb") as file:
        file.write(output.encode())
    wait(lambda: None if answers.read_bytes().count(STATUS_ANSWER) >= wanted else "No answer.")


def visible(row: Row) -> Iterator[Glyph]:
    """A plain space shows only its background, and terminals differ in what else they keep."""
    for text, style in row:
        is_plain = not style.underline and not style.attributes & {"inverse", "strike"}
        is_blank = text == " " and is_plain
        yield Glyph(text, Style(background=style.background) if is_blank else style)


def text_of(row: Row) -> str:
    return "".join(glyph.text for glyph in row)
