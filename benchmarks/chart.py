"""The README's chart, drawn from the figures in docs/benchmarks.md.

python -m benchmarks.chart
"""

from html import escape
from pathlib import Path

_DOCS = Path(__file__).parents[1] / "docs"
# Each bar's label, and the work of the row that it shows.
_BARS = {
    "Fit stumps": "Fit `samme`, 200 stumps, 100,000 × 28",
    "Fit depth 3": "Fit `samme`, 200 trees of depth 3, 100,000 × 28",
    "Fit depth 8": "Fit `samme`, 200 trees of depth 8, 100,000 × 28",
    "Train with defaults": "Train with defaults, summed over 17 real tables",
    "Score stumps": "Score 20,000 rows: `samme`, 200 stumps, 100,000 × 28",
    "Score depth 3": "Score 20,000 rows: `samme`, 200 trees of depth 3, 100,000 × 28",
    "Score depth 8": "Score 20,000 rows: `samme`, 200 trees of depth 8, 100,000 × 28",
    "Serve one row": "`POST /predict`, one row, JSON records",
    "Serve 1,000 rows": "`POST /predict`, 1,000 rows, JSON records",
}
_WIDTH, _LEFT, _LONGEST, _TOP, _ROW = 720, 160, 400, 48, 28


def draw(page: str) -> str:
    rows = (line.strip("| ").split(" | ") for line in page.splitlines() if line.startswith("|"))
    cells = {row[0]: row for row in rows}
    ratios = {label: float(cells[work][3].removesuffix("×")) for label, work in _BARS.items()}
    unit, height = _LONGEST / max(ratios.values()), _TOP + _ROW * len(ratios) + 28
    parts = ['<text x="16" y="28" font-weight="600">Times as fast as the fastest peer</text>']
    for row, (label, ratio) in enumerate(ratios.items()):
        top, peer = _TOP + row * _ROW, cells[_BARS[label]][2].rsplit(" ", 2)[0]
        parts += [
            f'<text x="{_LEFT - 10}" y="{top + 15}" text-anchor="end">{label}</text>',
            f'<rect x="{_LEFT}" y="{top}" width="{ratio * unit:.0f}" height="20" fill="#2b5cd0"/>',
            f'<text x="{_LEFT + ratio * unit + 8:.0f}" y="{top + 15}">{ratio:.1f}× '
            f'<tspan fill="#5b6472">{escape(peer)}</tspan></text>',
        ]
    even = round(_LEFT + unit)
    parts += [
        f'<path d="M{even} {_TOP - 4}V{height - 28}" stroke="#9aa3b2" stroke-dasharray="3"/>',
        f'<text x="{even}" y="{height - 12}" text-anchor="middle" fill="#5b6472">1×</text>',
    ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{height}" '
        'font-family="sans-serif" font-size="13" fill="#1a2130">\n'
        '<rect width="100%" height="100%" rx="8" fill="#fff"/>\n' + "\n".join(parts) + "\n</svg>\n"
    )


if __name__ == "__main__":
    chart = draw((_DOCS / "benchmarks.md").read_text(encoding="utf-8"))
    (_DOCS / "images" / "speed.svg").write_text(chart, encoding="utf-8")
