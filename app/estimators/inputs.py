"""What `fit` is given, as the core's rows and a schema.

Numbers go straight to the core. Text, categories and dates are read as the service reads them.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from stumpwise.app.payloads.metrics import Label
from stumpwise.app.rows import is_frame
from stumpwise.app.tables.options import ColumnChoices
from stumpwise.app.tables.preparing import Ignored, Prepared, prepare
from stumpwise.app.tables.reading.frames import (
    declared_categories,
    frame_names,
    table_from_values,
    with_column,
)
from stumpwise.app.tables.reading.rows import check_unique, positional_names
from stumpwise.app.tables.schema import Column, Schema
from stumpwise.app.tables.table import Table
from stumpwise.core.arrays import Floats, Indices, Matrix
from stumpwise.core.data import Data
from stumpwise.core.errors import OptionError
from stumpwise.core.options import Task


def holds_numbers(X: Any) -> bool:
    if not is_frame(X):
        return True
    return all(
        dtype.kind in "fiu" if hasattr(dtype, "kind") else dtype.is_integer() or dtype.is_float()
        for dtype in X.dtypes
    )


def as_matrix(X: Any, estimator: Any) -> Matrix:
    """NaN is a missing value, and a sparse matrix's empty cells are zeros."""
    # scikit-learn's own checks take longer than predicting a small batch.
    plain = type(X) is np.ndarray and X.dtype in (np.float32, np.float64) and X.ndim == 2
    if not (plain and X.size and not np.isinf(X).any()):
        X = check_array(
            X,
            accept_sparse="csr",
            dtype=[np.float64, np.float32],
            ensure_all_finite="allow-nan",
            estimator=estimator,
            input_name="X",
        )
    matrix: Matrix = np.ascontiguousarray(X.toarray() if hasattr(X, "toarray") else X)
    return matrix


def as_cells(X: Any) -> Any:
    """A frame, or else a matrix whose cells keep their types."""
    if is_frame(X) or isinstance(X, np.ndarray):
        return X
    return X.toarray() if hasattr(X, "toarray") else np.array(X, object)


def names_of(X: Any, width: int) -> list[str]:
    names = frame_names(X) if is_frame(X) else positional_names(width)
    check_unique(names)
    return names


def prepare_numbers(
    X: Matrix,
    names: list[str],
    y: Indices | Floats,
    weight: Floats | None,
    classes: NDArray[Any] | None,
    target: str,
) -> Prepared:
    while target in names:
        target += "_"
    schema = Schema(
        task=_task(classes),
        target=target,
        classes=_labels(classes),
        inputs=names,
        columns=[Column(name=name, type="numeric") for name in names],
    )
    n_classes = 0 if classes is None else len(classes)
    data = Data(X, y, n_classes, np.zeros(len(names), np.bool_), weight)
    rows = np.arange(len(y)) if weight is None else np.flatnonzero(weight)
    return Prepared(data if len(rows) == len(y) else data.take(rows), rows, [], schema, [])


def prepare_table(
    X: Any,
    categorical: Sequence[str | int] | int | None,
    y: Indices | Floats,
    weight: Floats | None,
    classes: NDArray[Any] | None,
    target: str,
) -> Prepared:
    if isinstance(categorical, str | int):
        categorical = [categorical]
    table = table_from_values(X)
    chosen = [
        _column_name(table, X, column) for column in ([] if categorical is None else categorical)
    ]
    chosen += declared_categories(X) if is_frame(X) else []
    table, target = with_column(table, target, y)
    weight_name = None
    if weight is not None:
        table, weight_name = with_column(table, "sample_weight", weight)
    choices = ColumnChoices(target=target, categorical=chosen, weight=weight_name)
    prepared = prepare(table, choices, _task(classes))
    # The table held the classes' codes, so that no label can be misread.
    schema = Schema.model_validate(prepared.schema.model_dump() | {"classes": _labels(classes)})
    skipped = [name for name in names_of(X, X.shape[1]) if name not in table.names]
    ignored = [
        *prepared.ignored,
        *(Ignored(name, "Its cells are not plain values.") for name in skipped),
    ]
    return replace(prepared, schema=schema, ignored=ignored)


def _column_name(table: Table, X: Any, column: object) -> str:
    if isinstance(column, str):
        return table.find(column, "`categorical` column")
    names = names_of(X, X.shape[1])
    if isinstance(column, bool) or not isinstance(column, int | np.integer) or column >= len(names):
        raise OptionError(f"categorical must list names, or positions below {len(names):,}.")
    return names[column]


def _task(classes: NDArray[Any] | None) -> Task:
    return "regression" if classes is None else "classification"


def _labels(classes: NDArray[Any] | None) -> list[Label] | None:
    """The classes as JSON can hold them: any others, such as dates, become text."""
    if classes is None:
        return None
    labels = [each.item() if isinstance(each, np.generic) else each for each in classes]
    plain = set(map(type, labels)) in ({bool}, {int}, {float}, {str}) and classes.dtype.kind != "M"
    plain = plain and all(type(each) is not int or abs(each) < 2**63 for each in labels)
    return labels if plain else [str(each) for each in classes]
