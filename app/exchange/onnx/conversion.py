"""A whole model as an ONNX file."""

import json

import numpy as np
from google.protobuf.message import EncodeError  # type: ignore[import-untyped]
from onnx import helper

from stumpwise.app.errors import TooLargeError
from stumpwise.app.exchange.onnx import trees
from stumpwise.app.exchange.onnx.graph import Graph
from stumpwise.app.exchange.onnx.inputs import encode_inputs
from stumpwise.app.tables.schema import Schema
from stumpwise.core.model import Model

_MAX_BYTES = 2**31 - 1  # of a protobuf message
_BYTES_PER_NODE = 30


def to_onnx(model: Model, schema: Schema, *, name: str, version: int) -> bytes:
    """Its outputs are `predictions` and, where there are classes, `probabilities`."""
    forest = model.forest
    if _BYTES_PER_NODE * len(forest.feature) + forest.value.nbytes // 2 > _MAX_BYTES:
        raise _too_large()
    counts = np.array([len(feature.categories or ()) for feature in schema.features])
    model = trees.with_short_sets(model, counts)
    graph = Graph(name)
    features = encode_inputs(graph, schema)
    if schema.classes is None:
        graph.output("predictions", trees.quantities(graph, model, features), float)
    else:
        probabilities = trees.probabilities(graph, model, features)
        labels = np.array(schema.classes, object if isinstance(schema.classes[0], str) else None)
        codes = graph.apply("ArgMax", probabilities, axis=1, keepdims=0)
        graph.output("predictions", graph.apply("Gather", labels, codes), labels.dtype)
        graph.output("probabilities", probabilities, float, len(labels))
    described = {
        "inputs": schema.inputs,
        "types": {column.name: column.type for column in schema.columns},
        "categories": {c.name: c.categories for c in schema.columns if c.categories},
        "target": schema.target,
        "classes": schema.classes,
    }
    helper.set_model_props(graph.proto, {k: json.dumps(v) for k, v in described.items()})
    graph.proto.model_version = version
    try:
        return bytes(graph.proto.SerializeToString())
    except EncodeError as error:
        raise _too_large() from error


def _too_large() -> TooLargeError:
    return TooLargeError(
        "This model is past the 2 GB that an ONNX file can hold. "
        "Export it with format=stumpwise, or train fewer or shallower trees."
    )
