"""What training keeps about single rows, so that no later question needs the whole dataset.

Each part is an npz archive of bounded size, stored under a key until the dataset is deleted.
"""

import io
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from stumpwise.app.errors import NotFoundError
from stumpwise.app.exchange.archive import write_arrays
from stumpwise.app.registry.evidence import read_evidence
from stumpwise.app.storage.database import Database
from stumpwise.core.arrays import Floats, Ints, Matrix
from stumpwise.core.data import Data
from stumpwise.core.explain.curves import vote_margins
from stumpwise.core.model import Forest
from stumpwise.core.results import Trace
from stumpwise.core.scoring.predictor import Predictor, probabilities

if TYPE_CHECKING:  # importing it would bring the fitting kernels into the API process
    from stumpwise.core.training import Training

MAX_HARDEST_ROWS = 1000
MAX_TEST_ROWS = 250_000
MAX_TRAINING_ROWS = 20_000
_MAX_CELLS = 2_000_000  # in any one matrix

# Part of every key. A later layout takes new keys, and these stay readable.
_FORMAT = "1"
_STUMP_ARRAYS = [field.name for field in fields(Forest)]
_TRACE_ARRAYS = [field.name for field in fields(Trace) if field.name != "stumps"]

Arrays = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Outcomes:
    """Rows with their targets and a model's probabilities or predictions."""

    numbers: Ints  # in the user's file
    y: NDArray[Any]
    weight: Floats
    outputs: Floats
    n_available: Ints  # one entry: the rows that these were sampled from
    margins: Floats  # shares of the vote; empty except for training rows with classes


@dataclass(frozen=True)
class Rows:
    numbers: Ints
    X: Matrix
    y: NDArray[Any]
    hardness: Floats


def collect(
    *,
    training: Training,
    data: Data,
    row_numbers: Ints,
    test: Data | None,
    test_row_numbers: Ints | None,
) -> dict[str, bytes]:
    fit = training.fit

    def rows(positions: Ints) -> Arrays:
        X, y = data.X[positions], data.y[positions]
        return vars(Rows(row_numbers[positions], X, y, fit.hardness[positions]))

    n_hardest = min(MAX_HARDEST_ROWS, _MAX_CELLS // data.X.shape[1])
    parts = {
        "hardest": rows(_largest(fit.hardness, n_hardest)),
        "train": vars(_on_training_rows(Predictor(fit.model), data, row_numbers)),
    }
    if training.test_outputs is not None:
        if test is None or test_row_numbers is None:
            assert training.test_rows is not None
            held_out = data, row_numbers, training.test_rows.astype(np.int64)
        else:
            held_out = test, test_row_numbers, np.arange(len(test))
        parts["test"] = vars(_on_test_rows(*held_out, training.test_outputs))
    if fit.traces and data.X.size <= _MAX_CELLS:
        parts["table"] = rows(np.arange(len(data)))
        parts["traces"] = _laid_end_to_end(fit.traces)
    return {
        f"{_FORMAT}/{key}": write_arrays({n: np.ascontiguousarray(a) for n, a in arrays.items()})
        for key, arrays in parts.items()
    }


def read_hardest(database: Database, model_id: int) -> Rows:
    return Rows(**_required(database, model_id, "hardest"))


def read_outcomes(database: Database, model_id: int) -> tuple[Outcomes, Outcomes | None]:
    """On training rows, and on test rows if there were any."""
    train, test = _required(database, model_id, "train"), _read(database, model_id, "test")
    return Outcomes(**train), None if test is None else Outcomes(**test)


class Traces:
    """The stored traces, one a tree from the first, and the table that they speak of."""

    def __init__(self, table: Rows, arrays: Arrays) -> None:
        self.table, self._arrays = table, arrays

    def __len__(self) -> int:
        return len(self._arrays["lengths"])

    def __getitem__(self, tree: int) -> Trace:
        lengths = self._arrays["lengths"]
        starts = lengths[:tree].clip(min=0).sum(axis=0)
        found: dict[str, Any] = {
            name: None if length < 0 else self._arrays[name][start : start + length]
            for name, start, length in zip(
                self._arrays["names"].tolist(), starts, lengths[tree], strict=True
            )
        }
        stumps = Forest(**{name: found.pop(name) for name in _STUMP_ARRAYS})
        return Trace(stumps=stumps, **found)


def read_traces(database: Database, model_id: int) -> Traces | None:
    arrays = _read(database, model_id, "traces")
    if arrays is None:
        return None
    return Traces(Rows(**_required(database, model_id, "table")), arrays)


def _laid_end_to_end(traces: list[Trace]) -> Arrays:
    """Each field of every trace in one array. A length of −1 stands for None."""
    pieces = {name: [getattr(trace, name) for trace in traces] for name in _TRACE_ARRAYS}
    pieces |= {name: [getattr(trace.stumps, name) for trace in traces] for name in _STUMP_ARRAYS}
    lengths = [[-1 if piece is None else len(piece) for piece in each] for each in pieces.values()]
    joined = {
        name: np.concatenate([piece for piece in each if piece is not None] or [np.empty(0)])
        for name, each in pieces.items()
    }
    return joined | {"names": np.array(list(pieces)), "lengths": np.array(lengths).T}


def _largest(values: Floats, count: int) -> Ints:
    """The positions of the largest values, the largest first and ties in order."""
    least = np.partition(values, -count)[-count] if len(values) > count else -np.inf
    candidates = np.flatnonzero(values >= least)
    return candidates[np.argsort(-values[candidates], kind="stable")[:count]]


def _sample(n_rows: int, most_rows: int, n_classes: int) -> Ints:
    size = min(most_rows, _MAX_CELLS // max(1, n_classes))
    if n_rows <= size:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(0).choice(n_rows, size, replace=False))


def _on_training_rows(predictor: Predictor, data: Data, numbers: Ints) -> Outcomes:
    rows = _sample(len(data), MAX_TRAINING_ROWS, data.n_classes)
    model, scores = predictor.model, predictor.scores(data.X[rows])
    if not data.n_classes:
        return _outcomes(data, numbers, rows, scores[:, 0], len(data), np.empty(0))
    margins = vote_margins(model, data.y[rows].astype(np.int32), scores)
    return _outcomes(data, numbers, rows, probabilities(model, scores), len(data), margins)


def _on_test_rows(data: Data, numbers: Ints, rows: Ints, outputs: Floats) -> Outcomes:
    kept = _sample(len(rows), MAX_TEST_ROWS, data.n_classes)
    return _outcomes(data, numbers, rows[kept], outputs[kept], len(rows), np.empty(0))


def _outcomes(
    data: Data, numbers: Ints, rows: Ints, outputs: Floats, n_available: int, margins: Floats
) -> Outcomes:
    weight = np.ones(len(rows)) if data.weight is None else data.weight[rows]
    return Outcomes(numbers[rows], data.y[rows], weight, outputs, np.array([n_available]), margins)


def _read(database: Database, model_id: int, key: str) -> Arrays | None:
    content = read_evidence(database, model_id, f"{_FORMAT}/{key}")
    return None if content is None else dict(np.load(io.BytesIO(content), allow_pickle=False))


def _required(database: Database, model_id: int, key: str) -> Arrays:
    if (arrays := _read(database, model_id, key)) is None:
        raise NotFoundError("This model's dataset has just been deleted.")
    return arrays
