#!/usr/bin/env python3
"""Runs `muster demo` in tmux and draws its screen. Needs Pillow, and the DejaVu fonts."""

import argparse
import tempfile
import unicodedata
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from PIL import Image, ImageColor, ImageDraw, ImageFont

from tmux import Color, Row, Style, Tmux, wait

PROJECT = Path(__file__).resolve().parent.parent
COLUMNS, ROWS = 124, 32
# In pixels, twice the size at which a page shows the picture.
FONT_SIZE, CELL_WIDTH, CELL_HEIGHT, BASELINE, MARGIN, STROKE = 25, 15, 32, 25, 20, 2
# All of these are on the screen once the fleet has settled.
SETTLED = (
    "1 needs you",
    "2 working",
    "held",
    "proceed?",
    "is_local",
    "submitted · git diff",
    "in the inbox",
    "+2 -1",
    "+1 -1 idle",
)
# Drawn by hand, since a font's lines stop short of the cell's edge: left, right, up and down.
LINES = {"─": "lr", "│": "ud", "┌": "rd", "┐": "ld", "└": "ru", "┘": "lu", "├": "rud", "┤": "lud"}
ROUNDED = {"╭": (1, 1, 180), "╮": (-1, 1, 270), "╯": (-1, -1, 0), "╰": (1, -1, 90)}

Rgb = tuple[int, ...]


@dataclass(frozen=True)
class Theme:
    foreground: str
    background: str
    # The eight named colours, and then their bright forms.
    palette: str

    def rgb(self, color: Color, default: str) -> Rgb:
        if color is None:
            return ImageColor.getrgb(default)
        if isinstance(color, tuple):
            return color
        if color < 16:
            return ImageColor.getrgb("#" + self.palette.split()[color])
        if color < 232:
            levels = ((color - 16) // step % 6 for step in (36, 6, 1))
            return tuple(55 + 40 * level if level else 0 for level in levels)
        return (8 + 10 * (color - 232),) * 3

    def ink_and_paper(self, style: Style) -> tuple[Rgb, Rgb]:
        ink = self.rgb(style.foreground, self.foreground)
        paper = self.rgb(style.background, self.background)
        if "inverse" in style.attributes:
            ink, paper = paper, ink
        if "dim" in style.attributes:
            ink = tuple((3 * a + 2 * b) // 5 for a, b in zip(ink, paper, strict=True))
        return ink, paper


DARK = Theme(
    "#d8dce4",
    "#16181e",
    "16181e ee7480 94cc7c ecc46c 6cacf0 cc90e8 60c4d0 d8dce4 "
    "747c8c ff8c96 ace094 fcd888 88c0ff e0a8f8 80dce8 ffffff",
)
LIGHT = Theme(
    "#24282e",
    "#ffffff",
    "24282e c82830 1c7c34 c89400 1460c8 8c44c0 107888 c8ccd4 "
    "707884 e04048 289444 dca810 3078e0 a45cd8 1890a4 ffffff",
)


def capture(muster: Path, keys: list[str], awaited: list[str]) -> list[Row]:
    with tempfile.TemporaryDirectory(prefix="muster-picture-") as name:
        folder = Path(name).resolve()
        tmux = Tmux(folder)
        try:
            window = tmux.open([str(muster), "demo"], (COLUMNS, ROWS), folder)
            for text in SETTLED:
                window.wait_for_text(text)
            if keys:
                window.press(*keys)
            for text in awaited:
                window.wait_for_text(text)
            return window.rows()
        finally:
            tmux.stop()
            wait(lambda: next((f"{it} is left" for it in folder.glob("muster-demo-*")), None))


def render(rows: list[Row], theme: Theme) -> Image.Image:
    size = (COLUMNS * CELL_WIDTH + 2 * MARGIN, len(rows) * CELL_HEIGHT + 2 * MARGIN)
    image = Image.new("RGB", size, theme.background)
    pen = ImageDraw.Draw(image)
    for number, row in enumerate(rows):
        x, y = MARGIN, MARGIN + number * CELL_HEIGHT
        glyphs = []
        # Backgrounds come first, since a glyph may reach into the next cell.
        for text, style in row:
            width = CELL_WIDTH * (2 if unicodedata.east_asian_width(text) in "WF" else 1)
            ink, paper = theme.ink_and_paper(style)
            pen.rectangle((x, y, x + width - 1, y + CELL_HEIGHT - 1), paper)
            glyphs.append((text, "bold" in style.attributes, x + width // 2, ink))
            x += width
        for text, is_bold, middle, ink in glyphs:
            if not draw_shape(pen, text, middle, y + CELL_HEIGHT // 2, ink):
                pen.text((middle, y + BASELINE), text, ink, font_for(text, is_bold), anchor="ms")
    return image.quantize(256, Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE)


def draw_shape(pen: ImageDraw.ImageDraw, text: str, x: int, y: int, ink: Rgb) -> bool:
    """Draws around a cell's middle. Returns False for what a font should draw."""
    across, down = CELL_WIDTH // 2, CELL_HEIGHT // 2

    def bar(x0: int, y0: int, x1: int, y1: int) -> None:
        right, bottom = max(x0, x1) + STROKE - 1, max(y0, y1) + STROKE - 1
        pen.rectangle((min(x0, x1), min(y0, y1), right, bottom), ink)

    if text in LINES:
        ends = {"l": (-across, 0), "r": (across, 0), "u": (0, -down), "d": (0, down - 1)}
        for dx, dy in (ends[arm] for arm in LINES[text]):
            bar(x, y, x + dx, y + dy)
    elif text in ROUNDED:
        dx, dy, angle = ROUNDED[text]
        left, top = x + (dx - 1) * across, y + (dy - 1) * across
        span = 2 * across + STROKE - 1
        pen.arc((left, top, left + span, top + span), angle, angle + 90, ink, STROKE)
        bar(x, y + dy * across, x, y + dy * down)
    elif text == "⏳":
        # DejaVu has neither of these two.
        pen.polygon([(x - 7, y - 9), (x + 7, y - 9), (x, y)], None, ink, STROKE)
        pen.polygon([(x - 7, y + 9), (x + 7, y + 9), (x, y)], ink)
    elif text == "💤":
        for dx, dy, half in ((-8, 5, 4), (3, -3, 5)):
            corners = [(-half, -half), (half, -half), (-half, half), (half, half)]
            pen.line([(x + dx + cx, y + dy + cy) for cx, cy in corners], ink, STROKE)
    else:
        return False
    return True


@cache
def font_for(text: str, is_bold: bool) -> ImageFont.FreeTypeFont:
    """The monospaced font, unless it has only its box for a missing character."""
    mono = load_font("DejaVuSansMono-Bold" if is_bold else "DejaVuSansMono")
    is_missing = bytes(mono.getmask(text)) == bytes(mono.getmask("\U0010ffff"))
    return load_font("DejaVuSans") if is_missing else mono


@cache
def load_font(name: str) -> ImageFont.FreeTypeFont:
    try:
        return ImageFont.truetype(f"{name}.ttf", FONT_SIZE)
    except OSError as error:
        raise SystemExit(f"Cannot load {name}. Install the DejaVu fonts.") from error


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--muster", type=Path, default=PROJECT / "target/debug/muster")
    parser.add_argument("--light", action="store_true", help="dark text on white")
    parser.add_argument("--output", type=Path, help="default: docs/images/demo[-light].png")
    parser.add_argument("--keys", nargs="+", default=[], help="to press first, as tmux names them")
    parser.add_argument("--until", nargs="+", default=[], help="text to wait for after the keys")
    options = parser.parse_args()
    if not options.muster.is_file():
        parser.error(f"there is no {options.muster}; run `cargo build` first")
    name = "demo-light.png" if options.light else "demo.png"
    output = options.output or PROJECT / "docs/images" / name
    rows = capture(options.muster.resolve(), options.keys, options.until)
    render(rows, LIGHT if options.light else DARK).save(output, optimize=True)
    print(output)


if __name__ == "__main__":
    main()
