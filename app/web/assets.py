"""Where the page's files are installed."""

import gzip
from functools import cache
from importlib.metadata import distribution
from pathlib import Path

STATIC = Path(__file__).parent / "static"
EXAMPLES = Path(__file__).parents[2] / "examples"


@cache
def chart_library(*, compressed: bool) -> bytes:
    """Plotly's script, from its Python package. The package itself is never imported."""
    path = distribution("plotly").locate_file("plotly/package_data/plotly.min.js")
    script = Path(str(path)).read_bytes()
    return gzip.compress(script, compresslevel=6, mtime=0) if compressed else script
