#!/usr/bin/env python3
"""Draw the README's picture, docs/finding.svg, from what samelake prints for the demo."""

import argparse
import re
import subprocess
from html import escape
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
COLUMN_WIDTH, LINE_HEIGHT, MARGIN = 7.8, 17, 16
# The first pattern that fits a line gives its colour.
COLOURS = [(r"^error", "#ff7b72"), (r"^ +·", "#e3b341"), (r"╭─\[|╰────", "#79c0ff"), (r"", "#e6edf3")]


def draw(lines: list[str]) -> str:
    width, height = max(map(len, lines)) * COLUMN_WIDTH + 2 * MARGIN, len(lines) * LINE_HEIGHT + 2 * MARGIN
    rows = []
    for number, line in enumerate(lines, start=1):
        colour = next(colour for pattern, colour in COLOURS if re.search(pattern, line))
        y = MARGIN + number * LINE_HEIGHT - 4
        # Renderers collapse ordinary spaces.
        text = escape(line, quote=False).replace(" ", "\N{NO-BREAK SPACE}")
        rows.append(f'<text x="{MARGIN}" y="{y}" fill="{colour}">{text}</text>')
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width:.0f} {height}"',
            ' font-family="Menlo, Consolas, DejaVu Sans Mono, monospace" font-size="13">',
            '<rect width="100%" height="100%" rx="8" fill="#0d1117"/>',
            *rows,
            "</svg>\n",
        ]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    command = [str(parser.parse_args().binary.resolve()), "check", "fixtures/demo"]
    report = subprocess.run(command, cwd=PROJECT, capture_output=True, encoding="utf-8", check=False).stdout
    (PROJECT / "docs/finding.svg").write_text(draw(report.splitlines()), encoding="utf-8")


if __name__ == "__main__":
    main()
