"""A bar chart as SVG, for the README."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

WIDTH, LABELS, LONGEST, ROW = 720, 170, 330, 22


class Bar(NamedTuple):
    label: str
    length: float
    caption: str
    is_ours: bool


def bars(title: str, groups: Sequence[Sequence[Bar]]) -> str:
    scale = LONGEST / max(bar.length for group in groups for bar in group)
    shapes, top = [f'<text x="12" y="24" font-weight="bold">{escape(title)}</text>'], 40
    for group in groups:
        for label, length, caption, is_ours in group:
            width, line, fill = length * scale, top + 13, "#0b7a53" if is_ours else "#9aa3ad"
            shapes += [
                f'<text x="{LABELS - 8}" y="{line}" text-anchor="end">{escape(label)}</text>',
                f'<rect x="{LABELS}" y="{top}" width="{width:.0f}" height="17" fill="{fill}"/>',
                f'<text x="{LABELS + width + 6:.0f}" y="{line}">{escape(caption)}</text>',
            ]
            top += ROW
        top += ROW // 2
    size = f'width="{WIDTH}" height="{top}"'
    font = 'font-family="sans-serif" font-size="13"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>'
    return "\n".join((opening, f'<rect {size} fill="white"/>', *shapes, "</svg>\n"))
