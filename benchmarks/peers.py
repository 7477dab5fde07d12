"""The other libraries, each at its best: histograms of 255 bins, the same depth and rounds."""

import os
from collections.abc import Callable
from typing import Any

import lightgbm
import numpy as np
import onnxmltools
import xgboost
from numpy.typing import NDArray
from onnxmltools.convert.common.data_types import FloatTensorType
from sklearn.ensemble import AdaBoostClassifier, AdaBoostRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from stumpwise.core.arrays import Matrix
from stumpwise.core.data import Data
from stumpwise.core.threads import available_threads


def lightgbm_model(data: Data, depth: int, n_rounds: int) -> Any:
    objective = {0: "regression", 2: "binary"}.get(data.n_classes, "multiclass")
    settings = {
        "objective": objective,
        "num_class": data.n_classes if data.n_classes > 2 else 1,
        "max_depth": depth,
        "num_leaves": 2**depth,
        "num_threads": available_threads(),
        "verbose": -1,
    }
    categorical = np.flatnonzero(data.categorical).tolist()
    table = lightgbm.Dataset(data.X, data.y, categorical_feature=categorical)
    return lightgbm.train(settings, table, n_rounds)


def xgboost_model(data: Data, depth: int, n_rounds: int) -> Any:
    objective = {0: "reg:squarederror", 2: "binary:logistic"}.get(data.n_classes, "multi:softprob")
    settings = {
        "objective": objective,
        "num_class": data.n_classes if data.n_classes > 2 else 1,
        "tree_method": "hist",
        "max_bin": 255,
        "max_depth": depth,
        "nthread": available_threads(),
    }
    table = xgboost.QuantileDMatrix(
        data.X,
        data.y,
        max_bin=255,
        feature_types=["c" if categorical else "q" for categorical in data.categorical],
        enable_categorical=True,
    )
    return xgboost.train(settings, table, n_rounds)


def onnx_runtime_scorer(model: Any, n_features: int) -> Callable[[Matrix], object]:
    """LightGBM's model in ONNX Runtime, on float32."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    inputs = [("X", FloatTensorType([None, n_features]))]
    graph = onnxmltools.convert_lightgbm(model, initial_types=inputs, zipmap=False)
    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads, settings.log_severity_level = available_threads(), 3
    session = onnxruntime.InferenceSession(graph.SerializeToString(), settings)
    return lambda X: session.run(None, {"X": X})


def sklearn_adaboost(data: Data, depth: int, n_rounds: int) -> Any:
    if data.n_classes:
        model = AdaBoostClassifier(DecisionTreeClassifier(max_depth=depth), n_estimators=n_rounds)
    else:
        model = AdaBoostRegressor(DecisionTreeRegressor(max_depth=depth), n_estimators=n_rounds)
    return model.set_params(random_state=0).fit(data.X, data.y)


def error_of(outputs: NDArray[Any], data: Data) -> float:
    """The share of wrong classes, from probabilities; or the RMSE."""
    if not data.n_classes:
        return float(np.sqrt(np.mean((outputs - data.y) ** 2)))
    return float(np.mean((outputs.argmax(axis=1) if outputs.ndim > 1 else outputs > 0.5) != data.y))
