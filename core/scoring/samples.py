"""A made-up model, on which kernels can be compiled before any real one exists."""

from typing import Literal

import numpy as np

from stumpwise.core.model import LEAF, NUMERIC, Forest, Model


def chain_model(depth: int, *, n_classes: int, combine: Literal["sum", "mean", "median"]) -> Model:
    """One tree on one feature, in which only the right child splits again."""
    nodes = np.arange(2 * depth + 1, dtype=np.int32)
    splits = (nodes % 2 == 0) & (nodes < 2 * depth)
    forest = Forest(
        tree_start=np.array([0, len(nodes)]),
        feature=np.where(splits, 0, LEAF).astype(np.int32),
        threshold=nodes.astype(np.float64),
        left=nodes + 1,
        missing_left=np.zeros(len(nodes), dtype=bool),
        category_set=np.full_like(nodes, NUMERIC),
        category_sets=np.zeros((0, 4), dtype=np.uint64),
        cover=np.where(nodes % 2, 1, depth + 1 - nodes // 2).astype(np.int32),
        gain=np.zeros(len(nodes), dtype=np.float32),
        column=np.zeros_like(nodes),
        value=np.ones((len(nodes), 1)),
    )
    return Model(forest, np.ones(1), 1, combine, n_classes, np.zeros(1, dtype=bool))
