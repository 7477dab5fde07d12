"""Trees of depth 3 or less, run over a block as plain selects, which LLVM vectorises."""

from typing import NamedTuple

import numpy as np

from stumpwise.core.arrays import BitSets, Bytes, Floats, Indices, Ints
from stumpwise.core.intrinsics import Pointer, choose, local, pointer, pointer_as, to_cache_line
from stumpwise.core.jit import inlined, kernel, routine
from stumpwise.core.scoring.blocks import BLOCK, CACHE_LINE, STRIDE, Layout, Splits, load_block

DEPTH = 3
N_SPLITS = 2**DEPTH - 1


class Passes(NamedTuple):
    """A pass is one tree, padded to a full tree, with what its leaves add to one score."""

    tree: Ints
    score: Ints
    depth: Ints
    offset: Ints  # passes × splits, level by level
    threshold: Floats
    right_set: Ints
    right_sets: BitSets
    value: Floats  # passes × leaves
    # A tree that votes among many classes is run once, for the class, and its passes count that.
    vote: Floats  # what each of its leaves adds; 0 for any other tree
    voted_for: Floats  # passes × leaves


def plan_passes(
    splits: Splits, roots: Ints, depths: Ints, column: Indices, value: Floats
) -> Passes:
    levels = [roots[:, None]]
    for _ in range(DEPTH):
        nodes = levels[-1][..., None]
        children = np.maximum(splits.left[nodes] + [0, 1], nodes)
        levels.append(children.reshape(len(roots), -1))
    inner, leaves = np.hstack(levels[:-1]), levels[-1]
    columns, amounts = column[leaves], value[leaves]

    # One pass for each score that a tree touches.
    scores = columns[..., None] + np.arange(value.shape[1])
    n_scores = scores.max() + 1
    keys = np.arange(len(roots))[:, None, None] * n_scores + scores
    pairs, of_leaf = np.unique(keys, return_inverse=True)
    tree, score = np.divmod(pairs, n_scores)
    table = np.zeros((len(pairs), 2**DEPTH))
    table[of_leaf.reshape(keys.shape), np.arange(2**DEPTH)[:, None]] = amounts
    nodes = inner[tree]
    alike = (amounts == amounts[:, :1]).all(axis=(1, 2)) & (value.shape[1] == 1)
    votes = alike & (depths > 1) & (columns != columns[:, :1]).any(axis=1)
    return Passes(
        tree=tree,
        score=score,
        depth=depths[tree],
        offset=splits.offset[nodes],
        threshold=splits.threshold[nodes],
        right_set=splits.right_set[nodes],
        right_sets=splits.right_sets,
        value=table,
        vote=np.where(votes, amounts[:, 0, 0], 0.0)[tree],
        voted_for=columns[tree].astype(np.float64),
    )


@kernel
def add_passes(
    layout: Layout, passes: Passes, n_trees: int, X: Bytes, block: Floats, apart: bool, out: Floats
) -> None:
    """Add the trees' outputs to `out`: scores × rows or, kept `apart`, trees × rows."""
    skipped = to_cache_line(block)
    block = block[skipped : len(block) - CACHE_LINE + skipped]
    ballot = local(np.float64, BLOCK)
    for start in range(0, len(X), BLOCK):
        n_rows = min(BLOCK, len(X) - start)
        load_block(layout, X, start, n_rows, block)
        for p in range(len(passes.tree)):
            if passes.tree[p] >= n_trees:
                break
            total = pointer(out, (passes.tree[p] if apart else passes.score[p]) * len(X) + start)
            vote, score = passes.vote[p], float(passes.score[p])
            if vote == 0:
                _add_tree(passes, p, pointer(passes.value, p * 2**DEPTH), block, n_rows, total)
                continue
            if p == 0 or passes.tree[p] != passes.tree[p - 1]:
                for r in range(n_rows):
                    ballot[r] = 0.0
                _add_tree(passes, p, pointer(passes.voted_for, p * 2**DEPTH), block, n_rows, ballot)
            for r in range(n_rows):
                total[r] += choose(ballot[r] == score, vote, 0.0)


@inlined
def _add_tree(
    passes: Passes, p: int, value: Pointer, block: Floats, n_rows: int, total: Pointer
) -> None:
    x0, t0 = _split(passes, p, 0, block, n_rows)
    if passes.depth[p] <= 1:
        low, high = value[0], value[2**DEPTH - 1]
        for r in range(n_rows):
            total[r] += choose(x0[r] <= t0, low, high)
        return
    x1, t1 = _split(passes, p, 1, block, n_rows)
    x2, t2 = _split(passes, p, 2, block, n_rows)
    x3, t3 = _split(passes, p, 3, block, n_rows)
    x4, t4 = _split(passes, p, 4, block, n_rows)
    x5, t5 = _split(passes, p, 5, block, n_rows)
    x6, t6 = _split(passes, p, 6, block, n_rows)
    v0, v1, v2, v3 = value[0], value[1], value[2], value[3]
    v4, v5, v6, v7 = value[4], value[5], value[6], value[7]
    for r in range(n_rows):
        low = choose(x1[r] <= t1, choose(x3[r] <= t3, v0, v1), choose(x4[r] <= t4, v2, v3))
        high = choose(x2[r] <= t2, choose(x5[r] <= t5, v4, v5), choose(x6[r] <= t6, v6, v7))
        total[r] += choose(x0[r] <= t0, low, high)


@inlined
def _split(passes: Passes, p: int, node: int, block: Floats, n_rows: int) -> tuple[Pointer, float]:
    """A column and a threshold. A categorical split is first worked out into a spare column."""
    offset, right_set = passes.offset[p, node], passes.right_set[p, node]
    if right_set == 0:
        return pointer(block, offset), passes.threshold[p, node]
    spare = pointer(block, len(block) - (node + 1) * STRIDE)
    words = pointer(passes.right_sets, 4 * right_set)
    _mark_members(pointer_as(block[offset:], np.uint64), words, n_rows, spare)
    return spare, 0.5


@routine
def _mark_members(codes: Pointer, words: Pointer, n_rows: int, out: Pointer) -> None:
    w0, w1, w2, w3 = words[0], words[1], words[2], words[3]
    for r in range(n_rows):
        odd, high = codes[r] & np.uint64(64) != 0, codes[r] & np.uint64(128) != 0
        word = choose(high, choose(odd, w3, w2), choose(odd, w1, w0))
        out[r] = choose((word >> (codes[r] & np.uint64(63))) & np.uint64(1) != 0, 1.0, 0.0)
