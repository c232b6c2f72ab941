"""What must look the same in a pane as in tmux. `run` starts this, and it ends with a count."""

import argparse
import json
import sys
import unittest
from collections.abc import Iterator, Sequence
from pathlib import Path

from tmux import wait
from twins import LEFT, World

SIZE = (100, 30)
VIM = ["vim", "-u", "NONE", "-i", "NONE", "-n", "-N", "-c", "set bg=dark bs=2 nu ru ls=2 hls|sy on"]
SOURCE = "".join(
    f'/* Step {n}: naïve 日本語 */\nint step_{n}(void) {{\n\treturn puts("{"long " * n}");\n}}\n'
    for n in range(40)
)
COLOURED = "".join(
    f"\x1b[3{n % 8}mentry {n}\x1b[0m \x1b[1;48;5;{n}mbold\x1b[0m 日本語\t{'wide ' * (n % 30)}\n"
    for n in range(200)
)
# Each is drawn on an empty screen, after the one before.
DRAWINGS = {
    "colours": "".join(f"\x1b[38;5;{n};48;2;{n};9;{255 - n}m{n:4}" for n in range(256))
    + "".join(f"\x1b[0;{n}m{n}" for n in [*range(30, 38), *range(40, 48), *range(90, 98)]),
    "attributes": "".join(f"\x1b[{n}mstyle {n}\x1b[0m " for n in (1, 2, 3, 4, 7, 8, 9, "1;2"))
    + "\x1b[4:3;58;2;200;0;0mcurly\x1b[0m \x1b[4:2mdouble\x1b[0m",
    "erasing": "one\r\ntwo\r\nthree\x1b[44m\x1b[1;2H\x1b[K\x1b[2;2H\x1b[1K\x1b[3;2H\x1b[2X",
    "editing": "abcdef\r\nsecond\x1b[1;3H\x1b[2@XY\x1b[P\x1b[L\x1b[4hnew\x1b[3b\x1b[4l",
    "scrolling": "top\x1b[2;5r\x1b[5;1Ha\r\nb\r\nc\x1b[2;1H\x1bMd\x1b[2S\x1b[r\x1b[9;9H",
    "wrapping": "x" * 99 + "日本\r\n" + "y" * 100 + "\r\ne\u0301\ttab\x1b[?25l",
    "alternate screen": "kept\x1b[?1049hgone\x1b[?1049l and back\x1b[?25h",
}
EMOJI = {
    "wide": "\U0001f680",
    "variation selector": "\u26a0\ufe0f",
    "keycap": "1\ufe0f\u20e3",
    "skin tone": "\U0001f44d\U0001f3fd",
    "joiner": "\U0001f469\u200d\U0001f4bb",
    "family": "\U0001f468\u200d\U0001f469\u200d\U0001f467",
    "selector and joiner": "\U0001f3f3\ufe0f\u200d\U0001f308",
    "flag": "\U0001f1ef\U0001f1f5",
}

world: World


class Programs(unittest.TestCase):
    def check(self, argv: list[str], content: str, *steps: tuple[Sequence[str], str]) -> None:
        """A step is keys, and text that they bring about."""
        file = world.folder / "sample.c"
        file.write_text(content, encoding="utf-8")
        with world.twins([*argv, str(file)], SIZE) as twins:
            for keys, awaited in steps:
                twins.press(keys, awaited)
                wait(twins.difference)

    def test_vim(self) -> None:
        self.check(
            VIM,
            SOURCE,
            ([], "step_0"),
            (["C-f", "C-f", "C-e", "C-y"], "step_14"),
            (["/step_30", "Enter"], "step_30(void)"),
            (["O", "typed 世界", "Left", "BSpace"], "typed 界"),
            (["C-\\", "C-n", "Vjj"], "VISUAL LINE"),
            (["d", ":vsplit | set cursorline", "Enter", "gg"], "step_0"),
            ([":set tgc | colorscheme desert | redraw | echo 6 * 707", "Enter"], "4242"),
            (["C-w", "l", "G", "PPage", "NPage"], "step_39"),
        )

    def test_less(self) -> None:
        self.check(
            ["less", "-R"],
            COLOURED,
            ([], "entry 0"),
            (["Space", "Down", "Down"], "entry 35"),
            (["/entry 12.", "Enter"], "entry 125"),
            (["b", "Up"], "entry 110"),
            (["G"], "(END)"),
            (["-S", "Enter", "g"], "entry 28"),
        )


class Output(unittest.TestCase):
    def test_drawings(self) -> None:
        with world.players(SIZE) as twins:
            for name, drawing in DRAWINGS.items():
                with self.subTest(name):
                    twins.play(f"\x1b[0m\x1b[H\x1b[2J{drawing}")
                    wait(twins.difference)

    def test_emoji_keep_borders_straight(self) -> None:
        # tmux has its own idea of their widths, so here only the columns around them count.
        columns = SIZE[0]
        with world.players(SIZE) as twins:
            # The second time, each row replaces one that has another emoji.
            for mark, names in (("first", list(EMOJI)), ("second", list(reversed(EMOJI)))):
                rows = (f"{e}a{e}{e}│{'.' * (columns - 11)}│{e}" for e in map(EMOJI.get, names))
                twins.play("\x1b[H" + "\r\n".join([*rows, mark]))
                twins.tui.wait_for_text(mark)
                wanted = [LEFT + 7, LEFT + columns - 3, LEFT + columns]
                for row, name in enumerate(names):
                    with self.subTest(name, round=mark):
                        self.assertEqual(twins.columns_of("│", row, 3), wanted, twins.tui.text())


class Recording(unittest.TestCase):
    """An asciicast, compared before each input that it records, and at its end."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path

    def id(self) -> str:
        return self.path.name

    def __str__(self) -> str:
        return self.id()

    def runTest(self) -> None:
        lines = self.path.read_bytes().splitlines()
        header, *events = (json.loads(line) for line in lines if line.strip())
        with world.players((header["width"], header["height"])) as twins:
            for output in stretches(events):
                twins.play(output)
                wait(twins.difference)


def stretches(events: list[tuple[float, str, str]]) -> Iterator[str]:
    """The output between one input and the next."""
    output = ""
    for _, kind, data in events:
        if kind == "o":
            output += data
        elif kind == "i" and output:
            yield output
            output = ""
    yield output


def main() -> int:
    global world
    parser = argparse.ArgumentParser(prog="tests/fidelity/run")
    parser.add_argument("--muster", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--casts", type=Path, help="a folder of asciicast v2 files to play too")
    parser.add_argument("tests", nargs="*", default=["Programs", "Output"])
    options = parser.parse_args()
    suite = unittest.defaultTestLoader.loadTestsFromNames(options.tests, sys.modules[__name__])
    if options.casts:
        casts = sorted(options.casts.glob("*.cast"))
        if not casts:
            parser.error(f"there is no .cast file in {options.casts}")
        suite.addTests(map(Recording, casts))
    world = World(options.muster)
    try:
        result = unittest.TextTestRunner(sys.stdout, verbosity=2).run(suite)
    finally:
        world.end()
    broken = [test for test, _ in result.failures + result.errors]
    failed = len({getattr(test, "test_case", test).id() for test in broken})
    print(f"{result.testsRun - failed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
