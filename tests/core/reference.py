"""AdaBoost as the papers write it, on trees that try every split: the oracle for the kernels."""

from itertools import combinations

import numpy as np


def impurity(Y, w, entropy=False):
    """Times the weight. `Y` is one-hot classes, whose variance is Gini, or a column of values."""
    mean = w @ Y / w.sum()
    if entropy:
        return -w.sum() * mean[mean > 0] @ np.log2(mean[mean > 0])
    return (w @ (Y - mean) ** 2).sum()


def left_sides(x, categorical):
    missing, values = np.isnan(x), np.unique(x[~np.isnan(x)])
    if categorical:
        sizes = range(1, len(values) + 1)
        sides = [np.isin(x, subset) for size in sizes for subset in combinations(values, size)]
    else:
        sides = [x <= value for value in values]
    return sides + [side | missing for side in sides if missing.any()]


def leaves(data, Y, w, depth, rows=None, min_leaf=1, entropy=False):
    """The rows of each leaf of the best greedy tree."""
    rows = np.arange(len(w)) if rows is None else rows
    best, least = None, np.inf
    for feature in range(data.X.shape[1] if depth and np.ptp(Y[rows], axis=0).any() else 0):
        for left in left_sides(data.X[rows, feature], data.categorical[feature]):
            sides = rows[left], rows[~left]
            if min(map(len, sides)) >= min_leaf:
                total = sum(impurity(Y[side], w[side], entropy) for side in sides)
                if total < least * (1 - 1e-12):
                    best, least = sides, total
    if best is None:
        return [rows]
    return [
        leaf for side in best for leaf in leaves(data, Y, w, depth - 1, side, min_leaf, entropy)
    ]


def leaf_means(data, Y, w, depth, **tree):
    """For each row, its leaf's weighted mean of `Y` and its leaf's weight."""
    means, weights = np.empty(Y.shape), np.empty((len(w), 1))
    for rows in leaves(data, Y, w, depth, **tree):
        means[rows], weights[rows] = w[rows] @ Y[rows] / w[rows].sum(), w[rows].sum()
    return means, weights


def first_weights(data):
    return np.ones(len(data)) if data.weight is None else data.weight.copy()


def samme(data, depth, n_rounds, rate, **tree):
    K, w, scores = data.n_classes, first_weights(data), 0
    for _ in range(n_rounds):
        w /= w.sum()
        votes = leaf_means(data, np.eye(K)[data.y], w, depth, **tree)[0].round(12).argmax(axis=1)
        error = w[votes != data.y].sum()
        alpha = rate * (np.log((1 - error) / error) + np.log(K - 1))
        w[votes != data.y] *= np.exp(alpha)
        scores += alpha * np.eye(K)[votes]
    return scores


def real(data, depth, n_rounds, rate, **tree):
    K, w, scores = data.n_classes, first_weights(data), 0
    for _ in range(n_rounds):
        w /= w.sum()
        shares, weights = leaf_means(data, np.eye(K)[data.y], w, depth, **tree)
        logs = np.log(shares * weights + 1 / len(w))
        h = (K - 1) * (logs - logs.mean(axis=1, keepdims=True))
        w *= np.exp(-rate * h[np.arange(len(w)), data.y] / (K - 1))
        scores += rate * h
    return scores


def gentle(data, depth, n_rounds, rate, **tree):
    K, scores = data.n_classes, np.zeros((len(data), data.n_classes))
    for k in range(K) if K > 2 else [1]:
        signs = np.where(data.y == k, 1.0, -1.0)
        for _ in range(n_rounds):
            w = first_weights(data) * np.exp(-signs * scores[:, k])
            scores[:, k] += rate * leaf_means(data, signs[:, None], w, depth, **tree)[0][:, 0]
    return scores


def logit(data, depth, n_rounds, rate, **tree):
    K, scores = data.n_classes, np.zeros((len(data), data.n_classes))
    for _ in range(n_rounds):
        p = np.exp(scores) / np.exp(scores).sum(axis=1, keepdims=True)
        z = np.clip((np.eye(K)[data.y] - p) / (p * (1 - p)), -4, 4)
        w = first_weights(data)[:, None] * p * (1 - p)
        f = np.hstack([leaf_means(data, z[:, [k]], w[:, k], depth, **tree)[0] for k in range(K)])
        scores += rate * (K - 1) / K * (f - f.mean(axis=1, keepdims=True))
    return scores


def regression(data, depth, n_rounds, rate, judge, **tree):
    """The α-weighted mean, where `judge` gives the rows' losses and β from the residuals."""
    w, outputs, alphas = first_weights(data), [], []
    for _ in range(n_rounds):
        w /= w.sum()
        outputs.append(leaf_means(data, data.y[:, None], w, depth, **tree)[0])
        losses, beta = judge(np.abs(outputs[-1][:, 0] - data.y), w)
        alphas.append(rate * np.log(1 / beta))
        w *= beta ** (rate * (1 - losses))
    return np.average(outputs, axis=0, weights=alphas)


def r2(data, *args, loss, **tree):
    def judge(residuals, w):
        L = residuals / residuals.max()
        L = {"linear": L, "square": L**2, "exponential": 1 - np.exp(-L)}[loss]
        return L, w @ L / (1 - w @ L)

    return regression(data, *args, judge, **tree)


def rt(data, *args, threshold, **tree):
    def judge(residuals, w):
        wrong = residuals / np.abs(data.y) > threshold
        return wrong * 1.0, (w @ wrong) ** 2

    return regression(data, *args, judge, **tree)
