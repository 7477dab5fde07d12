"""The model file: an npz archive of plain arrays and JSON, described in docs/export.md.

The database stores the same bytes, so this is the only way in which a model is written or read.
"""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import orjson
from numpy.typing import NDArray
from pydantic import BaseModel, Field, ValidationError

from stumpwise.app.errors import DamagedModelError
from stumpwise.app.exchange.archive import Archive, damaged, write_arrays
from stumpwise.app.exchange.soundness import check_model, require
from stumpwise.app.payloads.models import ModelCard
from stumpwise.app.tables.nesting import check_depth
from stumpwise.app.tables.schema import Schema
from stumpwise.core.arrays import Floats
from stumpwise.core.errors import StumpwiseError
from stumpwise.core.model import Forest, Model
from stumpwise.core.options import MAX_ROUNDS

FORMAT_VERSION = 1

# Each array's type and number of dimensions. Once released, these never change within a version.
_FOREST = {
    "tree_start": ("<i8", 1),
    "feature": ("<i4", 1),
    "threshold": ("<f8", 1),
    "left": ("<i4", 1),
    "missing_left": ("|b1", 1),
    "category_set": ("<i4", 1),
    "category_sets": ("<u8", 2),
    "cover": ("<i4", 1),
    "gain": ("<f4", 1),
    "column": ("<i4", 1),
    "value": ("<f8", 2),
}
_MAX_JSON_DEPTH = 16
_HISTORY = ("errors", "alphas", "seconds", "train_curve", "test_curve")
# What a card says of the server that holds it, not of the model.
_REGISTRY_FIELDS = {"aliases", "dataset", "test_dataset", "job", "created_at", "size_bytes"}


@dataclass(frozen=True)
class History:
    """One entry a round. The test curve is the twin's, which may have had more or fewer rounds."""

    errors: Floats
    alphas: Floats
    seconds: Floats
    train_curve: Floats
    test_curve: Floats | None


@dataclass(frozen=True)
class ModelBundle:
    model: Model
    schema: Schema
    card: ModelCard
    history: History


class _Version(BaseModel):
    format: Literal["stumpwise"] = "stumpwise"
    format_version: int = Field(ge=1, lt=2**31, strict=True)


class _Scoring(BaseModel, strict=True):
    trees_per_round: int
    combine: Literal["sum", "mean", "median"]
    n_classes: int
    score_scale: float
    calibrated: bool


class _Metadata(_Version):
    scoring: _Scoring
    table: Schema = Field(alias="schema")
    card: ModelCard


def pack(bundle: ModelBundle) -> bytes:
    """Checks the bundle first, so that nothing is stored that could not be loaded."""
    _check(bundle)
    model = bundle.model
    metadata = _Metadata(
        format_version=FORMAT_VERSION,
        scoring=_Scoring.model_validate(model, strict=False, from_attributes=True),
        schema=bundle.schema,
        card=bundle.card,
    )
    text = metadata.model_dump_json(by_alias=True, exclude={"card": _REGISTRY_FIELDS})
    arrays: dict[str, NDArray[Any]] = {
        "metadata": np.frombuffer(text.encode(), np.uint8),
        "categorical": np.ascontiguousarray(model.categorical, "|b1"),
        "round_weight": np.ascontiguousarray(model.round_weight, "<f8"),
    }
    for name, (dtype, _) in _FOREST.items():
        arrays[name] = np.ascontiguousarray(getattr(model.forest, name), dtype)
    for name in _HISTORY:
        values = getattr(bundle.history, name)
        arrays[name] = np.ascontiguousarray([] if values is None else values, "<f8")
    return write_arrays(arrays)


def unpack(data: bytes) -> ModelBundle:
    """Raises `DamagedModelError` unless `data` holds a model that is safe to predict with."""
    archive = Archive(data)
    metadata = _read_metadata(archive.read("metadata", "|u1").tobytes())
    model = Model(
        forest=Forest(**{name: archive.read(name, *kind) for name, kind in _FOREST.items()}),
        round_weight=archive.read("round_weight", "<f8"),
        categorical=archive.read("categorical", "|b1"),
        **metadata.scoring.model_dump(),
    )
    errors, alphas, seconds, train, test = (archive.read(name, "<f8") for name in _HISTORY)
    history = History(errors, alphas, seconds, train, test if test.size else None)
    bundle = ModelBundle(model, metadata.table, metadata.card, history)
    _check(bundle)
    return bundle


def _read_metadata(text: bytes) -> _Metadata:
    try:
        check_depth(text, _MAX_JSON_DEPTH)
        # pydantic's own parser lets NaN into free-form fields, where it would fail later.
        values = orjson.loads(text)
    except (StumpwiseError, orjson.JSONDecodeError) as error:
        raise damaged("its metadata is not plain JSON") from error
    try:
        version = _Version.model_validate(values).format_version
        if version > FORMAT_VERSION:
            raise DamagedModelError(
                f"The model is in format version {version}, and this release reads up to "
                f"{FORMAT_VERSION}. Upgrade Stumpwise."
            )
        return _Metadata.model_validate(values)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        place = ".".join(map(str, ("metadata", *first["loc"])))
        raise damaged(f"{place:.100} is invalid ({first['msg']:.200})") from error


def _check(bundle: ModelBundle) -> None:
    check_model(bundle.model)
    _check_history(bundle.history, bundle.model.n_rounds)
    _check_descriptions(bundle)


def _check_history(history: History, n_rounds: int) -> None:
    for name in _HISTORY:
        values = getattr(history, name)
        if name == "test_curve":
            require(values is None or len(values) <= MAX_ROUNDS, f"{name} is too long")
        else:
            require(len(values) == n_rounds, f"{name} does not have one entry a round")
        require(values is None or np.isfinite(values).all(), f"{name} is not finite")


def _check_descriptions(bundle: ModelBundle) -> None:

    model, schema, card = bundle.model, bundle.schema, bundle.card
    require(
        np.array_equal(schema.categorical, model.categorical)
        and len(schema.classes or ()) == model.n_classes,
        "its schema does not match its trees",
    )
    require(
        (card.task, card.target, card.classes) == (schema.task, schema.target, schema.classes)
        and [feature.name for feature in card.features] == [c.name for c in schema.columns]
        and card.n_rounds == model.n_rounds,
        "its card describes another model",
    )
