"""Random models with a schema and a card, and ways to take their files apart."""

import io
import json
import os

import numpy as np

from stumpwise.app.exchange.model_file import History, ModelBundle
from stumpwise.app.registry.cards import describe_model
from stumpwise.app.tables.schema import Column, Schema
from stumpwise.core.data import Data
from stumpwise.core.options import Options
from stumpwise.core.results import Fit
from stumpwise.core.scoring.predictor import Predictor
from tests.app.exchange.forests import SHAPES, random_model, random_rows

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

NUMBERS = [Column(name="a", type="numeric"), Column(name="b", type="numeric")]
MIXED = [
    *NUMBERS,
    Column(name="colour", type="categorical", categories=["azul", "grün", "red"]),
    Column(name="town", type="categorical", categories=[f"t{i}" for i in range(255)]),
]


def random_bundle(shape="votes", columns=MIXED, *, seed=0, thresholds=None, **described):
    n_classes = SHAPES[shape][0]
    defaults = {
        "task": "classification" if n_classes else "regression",
        "target": "y",
        "classes": ["no", "sí", "yes", "zero"][:n_classes] or None,
        "inputs": [column.name for column in columns],
    }
    schema = Schema(columns=columns, **defaults | described)
    model = random_model(shape, category_counts(schema), seed=seed, thresholds=thresholds)
    X = random_rows(category_counts(schema), seed=seed, n_rows=20)
    y = np.arange(20, dtype=np.int32) % n_classes if n_classes else np.arange(20.0)
    metrics = Predictor(model).measure(Data(X, y, n_classes, model.categorical))
    series = np.linspace(0.1, 0.4, model.n_rounds)
    fit = Fit(model, Options(), "n_estimators", series, series, series, np.ones(20), None, [])
    card = describe_model(name="random", schema=schema, fit=fit, train_metrics=metrics)
    return ModelBundle(model, schema, card, History(series, series, series, series, series[:5]))


def category_counts(schema):
    return [len(feature.categories or ()) for feature in schema.features]


def as_records(schema, X):
    """The records that a schema without dates encodes as `X`."""
    return [
        {
            column.name: None
            if np.isnan(x)
            else column.categories[int(x)]
            if column.categories
            else x
            for column, x in zip(schema.columns, row, strict=True)
        }
        for row in X.tolist()
    ]


def opened(data):
    """A file's arrays, with the metadata parsed."""
    with np.load(io.BytesIO(data), allow_pickle=False) as archive:
        return dict(archive) | {"metadata": json.loads(archive["metadata"].tobytes())}


def saved(arrays, save=np.savez):
    """The reverse of `opened`, with true checksums."""
    file = io.BytesIO()
    metadata = np.frombuffer(json.dumps(arrays["metadata"]).encode(), np.uint8)
    save(file, **arrays | {"metadata": metadata})
    return file.getvalue()


def run_onnx(data, columns):
    """The outputs of ONNX Runtime, fed as docs/export.md says from lists with None for gaps."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(data, options, providers=["CPUExecutionProvider"])
    names = json.loads(session.get_modelmeta().custom_metadata_map["inputs"])
    inputs = session.get_inputs()
    if inputs[0].name == "X":
        feed = {"X": np.array([columns[name] for name in names], float).T}
    else:
        feed = {}
        for each, name in zip(inputs, names, strict=True):
            texts = ["" if cell is None else str(cell) for cell in columns[name]]
            is_text = each.type == "tensor(string)"
            values = np.array(texts, object) if is_text else np.array(columns[name], float)
            feed[each.name] = values[:, None]
    return session.run(None, feed)


def by_column(records):
    return {name: [record[name] for record in records] for name in records[0]}
