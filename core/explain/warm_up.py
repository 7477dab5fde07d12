"""Compiling the explaining kernels ahead of the first request."""

import numpy as np

from stumpwise.core.explain.effects import effect
from stumpwise.core.explain.shapley import shapley_values
from stumpwise.core.scoring.samples import chain_model


def warm_up() -> None:
    """Each kernel has one signature, so any model compiles all there is."""
    stump = chain_model(1, n_classes=0, combine="mean")
    shapley_values(stump, np.zeros((1, 1)), 0)
    effect(stump, 0, np.zeros(1))
