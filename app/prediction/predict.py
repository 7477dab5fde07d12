"""From encoded rows to predictions."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from stumpwise.app.insight.explanations import explain as explain_rows
from stumpwise.app.payloads.explanations import Explanation
from stumpwise.app.tables.encoding import Encoded
from stumpwise.app.tables.schema import Schema
from stumpwise.core.arrays import Floats, Ints
from stumpwise.core.errors import OptionError
from stumpwise.core.scoring.predictor import Predictor


@dataclass(slots=True)
class Prediction:
    schema: Schema
    predicted: Ints | Floats  # class codes, or quantities
    probabilities: Floats | None
    explanations: list[Explanation] | None
    warnings: list[str]

    def labels(self) -> list[Any]:
        """The predictions as users know them: classes in their own type, or quantities."""
        values: list[Any] = self.predicted.tolist()
        classes = self.schema.classes
        return values if classes is None else [classes[code] for code in values]


def predict(
    *,
    schema: Schema,
    predictor: Predictor,
    encoded: Encoded,
    rounds: int | None = None,
    explain: bool = False,
    n_threads: int = 1,
) -> Prediction:
    if rounds is not None:
        predictor = _first(rounds, predictor)
    X, warnings = encoded
    explanations = explain_rows(schema=schema, predictor=predictor, X=X) if explain else None
    outputs = np.ascontiguousarray(predictor.outputs(X, n_threads))
    return prediction_of(schema, outputs, warnings, explanations)


def prediction_of(
    schema: Schema,
    outputs: Floats,
    warnings: list[str],
    explanations: list[Explanation] | None = None,
) -> Prediction:
    """From a predictor's outputs, in C order."""
    if schema.classes is None:
        return Prediction(schema, outputs, None, explanations, warnings)
    return Prediction(schema, outputs.argmax(1), outputs, explanations, warnings)


def _first(rounds: int, predictor: Predictor) -> Predictor:
    available = predictor.model.n_rounds
    if not (isinstance(rounds, int | np.integer) and 1 <= rounds <= available):
        raise OptionError(f"rounds must be from 1 to {available:,}, as many as this model has.")
    return predictor if rounds == available else predictor.first(rounds)
