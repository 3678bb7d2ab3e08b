"""One look for every figure, and its files. Importing this loads matplotlib."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, PINK, SKY, RED, GREY = "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#6B6B6B"
PALETTE = (BLUE, ORANGE, GREEN, PINK, SKY, RED, GREY)
MARKERS = "osD^vPX"
FORMATS = ("png", "svg", "pdf")
MOST_PIXELS = 24_000_000  # in a PNG; a figure of hundreds of models gets fewer dots per inch

_STYLE: Any = {
    "axes.prop_cycle": matplotlib.rcsetup.cycler(color=PALETTE),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "font.sans-serif": ["DejaVu Sans", "Verdana"],  # alike in width, so an SVG lays out the same with either
    "font.size": 9,
    "legend.frameon": False,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",  # text stays text: smaller, quicker and editable
    "svg.hashsalt": "ai4fire",
    "text.parse_math": False,  # a name with dollar signs stays text
}
# No dates, so that a figure's files change only when it does.
_SAVING: Any = {
    "png": {"pil_kwargs": {"compress_level": 3}},
    "svg": {"metadata": {"Date": None}},
    "pdf": {"metadata": {"CreationDate": None}},
}


@contextmanager
def styled_figure(width: float = 7, height: float = 4) -> Iterator[Figure]:
    """A figure in the house style. Draw and render it inside the block."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # a name in a script that the font lacks
        yield Figure(figsize=(width, height), layout="constrained")


def render(figure: Figure, save_as: Path | None = None) -> bytes:
    """The figure as SVG. With `save_as`, a path without a suffix, also write it as PNG, SVG and PDF."""
    drawn = {}
    dpi = min(200, int((MOST_PIXELS / figure.get_size_inches().prod()) ** 0.5))
    for kind in FORMATS if save_as else ("svg",):
        buffer = io.BytesIO()
        figure.savefig(buffer, format=kind, dpi=dpi, **_SAVING[kind])
        figure.set_layout_engine(None)  # laying out is half the cost, and once is enough
        drawn[kind] = buffer.getvalue()
        if save_as:
            save_as.parent.mkdir(parents=True, exist_ok=True)
            save_as.with_name(f"{save_as.name}.{kind}").write_bytes(drawn[kind])
    return drawn["svg"]
