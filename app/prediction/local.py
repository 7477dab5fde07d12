"""A model that predicts in this process, with no server."""

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from stumpwise.app.exchange.export import export
from stumpwise.app.exchange.model_file import ModelBundle, unpack
from stumpwise.app.files import FilePath, write_file
from stumpwise.app.payloads.explanations import Explanation
from stumpwise.app.payloads.files import FileFormat, format_of
from stumpwise.app.payloads.models import ModelCard
from stumpwise.app.prediction.predict import Prediction, predict
from stumpwise.app.rows import Rows, is_file, is_frame, plain_cell, plain_rows
from stumpwise.app.tables.encoding import Encoded, Encoder
from stumpwise.app.tables.reading.files import read_table
from stumpwise.app.tables.reading.frames import (
    frame_names,
    frame_rows,
    table_from_frame,
    table_from_values,
)
from stumpwise.core.arrays import Floats
from stumpwise.core.errors import OptionError
from stumpwise.core.scoring.predictor import Predictor
from stumpwise.core.threads import available_threads

# Up to here, a frame is read faster row by row than column by column.
_FEW_ROWS = 16


def load(source: FilePath | IO[bytes] | bytes) -> LocalModel:
    """Open an exported model. It holds no code, and a damaged one raises `DamagedModelError`."""
    return LocalModel(unpack(source if isinstance(source, bytes) else _bytes_of(source)))


def _bytes_of(file: FilePath | IO[bytes]) -> bytes:
    return Path(file).read_bytes() if isinstance(file, str | os.PathLike) else file.read()


class LocalModel:
    """Gives the same answers as `POST /predict`, and is safe to share between threads.

    `rows` may be a path, an open file, a data frame, a matrix, records, lists or one record.
    `rounds` uses only the first rounds. Unseen categories count as missing, with a warning.
    """

    def __init__(self, bundle: ModelBundle) -> None:
        self.bundle = bundle

    def __repr__(self) -> str:
        return f"<LocalModel {self.card.name}:{self.card.version}, {self.card.n_rounds} rounds>"

    def __reduce__(self) -> tuple[Callable[[bytes], LocalModel], tuple[bytes]]:
        """A pickle holds the model file, which later releases can read."""
        return load, (self.to_bytes(),)

    @property
    def card(self) -> ModelCard:
        return self.bundle.card

    @cached_property
    def predictor(self) -> Predictor:
        return Predictor(self.bundle.model)

    @cached_property
    def _encoder(self) -> Encoder:
        return Encoder(self.bundle.schema)

    def predict(self, rows: Rows, *, rounds: int | None = None) -> NDArray[Any]:
        """The class or the quantity of each row."""
        predicted = self._predict(self.encode(rows), rounds).predicted
        classes = self.bundle.schema.classes
        return predicted if classes is None else np.array(classes).take(predicted.astype(np.intp))

    def predict_proba(self, rows: Rows, *, rounds: int | None = None) -> Floats:
        """Rows × classes, in the order of `card.classes`."""
        probabilities = self._predict(self.encode(rows), rounds).probabilities
        if probabilities is None:
            raise OptionError("This model predicts a quantity, which has no probabilities.")
        return probabilities

    def explain(self, rows: Rows, *, rounds: int | None = None) -> list[Explanation]:
        """Each feature's contribution to each row's prediction."""
        return self._predict(self.encode(rows), rounds, explain=True).explanations or []

    def to_bytes(self, format: FileFormat = "stumpwise") -> bytes:
        return export(self.bundle, format)

    def save(self, path: FilePath) -> Path:
        """Write a model file, or ONNX if `path` ends in .onnx."""
        return write_file(path, [self.to_bytes(format_of(Path(path)))])

    def encode(self, rows: Rows, columns: Sequence[str] | None = None) -> Encoded:
        """The matrix that the trees see. `columns` names those of a frame or a matrix anew."""
        encoded = self._encode(plain_rows(rows), columns)
        for warning in encoded.warnings:
            warnings.warn(warning, stacklevel=3)
        return encoded

    def _encode(self, rows: Any, columns: Sequence[str] | None) -> Encoded:
        if is_file(rows):
            return self._encoder.table(read_table(_bytes_of(rows), schema=self.bundle.schema))
        if is_frame(rows) and len(rows) <= _FEW_ROWS:
            return self._encoder.rows(frame_rows(rows), columns or frame_names(rows))
        if is_frame(rows) or isinstance(rows, Mapping) or columns:
            table = (
                table_from_frame(rows, columns)
                if is_frame(rows)
                else table_from_values(rows, columns)
            )
            # A column that had to be skipped matters only if it is needed, and that is an error.
            return self._encoder.table(replace(table, warnings=()))
        if isinstance(rows, np.ndarray):
            return self._encoder.array(rows)
        if rows and isinstance(rows[0], np.ndarray):
            rows = list(map(plain_cell, rows))
        return self._encoder.rows(rows)

    def _predict(self, encoded: Encoded, rounds: int | None, explain: bool = False) -> Prediction:
        return predict(
            schema=self.bundle.schema,
            predictor=self.predictor,
            encoded=encoded,
            rounds=rounds,
            explain=explain,
            n_threads=available_threads(),
        )
