"""What all pictures share: the figure, its fonts and its colours."""

import colorsys
import contextlib
from collections.abc import Iterator

import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from optiling._drawing.saving import rendered

FAULT = "#c1121f"
Colour = tuple[float, float, float]
# Paths and messages may be in Chinese, which matplotlib's own font lacks.
_CHINESE_FONTS = (
    *("Noto Sans CJK SC", "Source Han Sans SC", "WenQuanYi Zen Hei", "WenQuanYi Micro Hei"),
    *("Microsoft YaHei", "PingFang SC", "SimHei"),
)
# The hues leave out red, which is kept for faults.
_FIRST_HUE, _HUE_RANGE, _HUES, _HUE_STRIDE = 0.07, 0.80, 13, 4
_SHADES = ((0.74, 0.80), (0.62, 0.58), (0.87, 0.85), (0.66, 0.30), (0.80, 0.35))


class Picture(Figure):
    """A figure that a notebook shows even though pyplot does not know it."""

    def _repr_png_(self) -> bytes:
        return rendered(self, "png")


@contextlib.contextmanager
def new_figure(width: float, height: float) -> Iterator[Figure]:
    installed = {font.name for font in fontManager.ttflist}
    fonts = ["DejaVu Sans", *(name for name in _CHINESE_FONTS if name in installed)]
    # Names come from plugins and users, and must not be read as mathematical markup.
    with matplotlib.rc_context(
        {"text.parse_math": False, "text.usetex": False, "font.size": 9, "font.family": fonts}
    ):
        yield Picture(figsize=(width, height), layout="constrained")


def colour_of(number: int) -> Colour:
    """One of 65 colours. Neighbouring numbers differ in both hue and shade."""
    lightness, saturation = _SHADES[number % len(_SHADES)]
    hue = _FIRST_HUE + _HUE_RANGE * (number * _HUE_STRIDE % _HUES) / (_HUES - 1)
    return colorsys.hls_to_rgb(hue, lightness, saturation)
