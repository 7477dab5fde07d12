"""AdaBoost estimators for scikit-learn, fitted in this process by Stumpwise's core."""

from importlib.util import find_spec

if find_spec("sklearn") is None:
    raise ModuleNotFoundError(
        "stumpwise.sklearn needs scikit-learn: pip install scikit-learn.", name="sklearn"
    )

from stumpwise.app.estimators.classifier import AdaBoostClassifier
from stumpwise.app.estimators.regressor import AdaBoostRegressor

__all__ = ["AdaBoostClassifier", "AdaBoostRegressor"]
