"""Public data sets, which are kept outside the project. Tests that need them skip without them."""

import json
import os
from pathlib import Path

import pytest

FOLDER = Path(os.environ.get("STUMPWISE_TEST_DATA", Path(__file__).parents[2] / "shared"))


def public_file(relative):
    path = FOLDER / relative
    if not path.exists():
        pytest.skip("set STUMPWISE_TEST_DATA to the folder of public data sets")
    return path


def public_dataset(name):
    """A clean data set's gzipped CSV file, and its description (target, task, rows)."""
    described = json.loads(public_file("data/datasets.json").read_text())
    return public_file(f"data/{name}.csv.gz"), next(d for d in described if d["name"] == name)
