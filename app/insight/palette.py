"""The colours of a picture, as plain CSS: many SVG viewers know no variables."""

import colorsys
from collections.abc import Iterable
from typing import Literal, NamedTuple

Theme = Literal["auto", "light", "dark"]

BLUE, ORANGE = 215, 28
_FIRST_HUES = (BLUE, ORANGE, 160, 285)
_GOLDEN_ANGLE = 137.5


class Tint(NamedTuple):
    hue: int  # degrees
    saturation: int  # per cent

    @property
    def css_class(self) -> str:
        return f"h{self.hue}s{self.saturation}"

    def at(self, lightness: float) -> str:
        rgb = colorsys.hls_to_rgb(self.hue / 360, lightness, self.saturation / 100)
        return "#" + bytes(round(255 * channel) for channel in rgb).hex()


class _Palette(NamedTuple):
    paper: str
    ink: str
    faint: str
    branch: str
    box: str
    edge: str
    leaf_lightness: float


_LIGHT = _Palette("#ffffff", "#1c2330", "#566072", "#d3d9e3", "#f6f7fa", "#aab3c2", 0.91)
_DARK = _Palette("#161a22", "#e9ecf2", "#b4bcc9", "#3a4353", "#212733", "#5b6679", 0.19)
_SHAPES = (
    ".tree text{font-family:system-ui,'Segoe UI',Roboto,sans-serif;font-size:13px}"
    ".tree .strong{font-weight:600}.tree .heading{font-size:15px;font-weight:600}"
    ".tree .note{font-size:11px}.tree .condition{font-size:12px}"
    ".tree .branch,.tree .cut{fill:none}.tree .cut{stroke-dasharray:4 3}"
)


def class_tint(code: int) -> Tint:
    """After the first few, hues a golden angle apart, which spreads any number of them."""
    hue = _FIRST_HUES[code] if code < len(_FIRST_HUES) else _GOLDEN_ANGLE * (code + 1)
    return Tint(round(hue) % 360, 65)


def leaning_tint(lean: float) -> Tint:
    """From blue at −1, through grey, to orange at 1."""
    return Tint(ORANGE if lean > 0 else BLUE, round(10 + 65 * abs(lean)))


def stylesheet(theme: Theme, tints: Iterable[Tint]) -> str:
    used = sorted(set(tints))
    light, dark = _colours(_LIGHT, used), _colours(_DARK, used)
    auto = f"{light}@media(prefers-color-scheme:dark){{{dark}}}"
    return _SHAPES + {"light": light, "dark": dark, "auto": auto}[theme]


def _colours(palette: _Palette, tints: list[Tint]) -> str:
    rules = {
        "text": f"fill:{palette.ink}",
        ".note": f"fill:{palette.faint}",
        ".paper": f"fill:{palette.paper}",
        ".branch": f"stroke:{palette.branch}",
        ".gap": f"fill:{palette.paper};stroke:{palette.faint}",
        ".split": f"fill:{palette.box};stroke:{palette.edge}",
        ".cut": f"stroke:{palette.edge}",
    }
    for tint in tints:
        rules[f".{tint.css_class}"] = (
            f"fill:{tint.at(palette.leaf_lightness)};stroke:{tint.at(0.5)}"
        )
    return "".join(f".tree {selector}{{{rule}}}" for selector, rule in rules.items())
