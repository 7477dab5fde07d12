"""A round in full, with everything that a person would work out by hand."""

import math

import numpy as np

from stumpwise.app.errors import NotFoundError
from stumpwise.app.insight.evidence import Traces, read_traces
from stumpwise.app.insight.trees import describe_tree, find_tree
from stumpwise.app.insight.wording import condition, label_of, number, values_of
from stumpwise.app.payloads.trees import Draw, RoundDetail, Stump, Trace, TracedRow, Tree
from stumpwise.app.registry.cache import LoadedModel
from stumpwise.app.registry.rounds import describe_round, describe_split
from stumpwise.app.storage.database import Database
from stumpwise.core import results
from stumpwise.core.model import LEAF

PAGE_ROWS, PAGE_VALUES = 1000, 200_000


def describe_round_in_full(
    *, database: Database, loaded: LoadedModel, round_number: int, tree: int, depth: int, start: int
) -> RoundDetail:
    position = find_tree(loaded, round_number, tree)
    detail = RoundDetail(
        **describe_round(loaded.bundle, round_number),
        model=loaded.name,
        version=loaded.version,
        n_rounds=loaded.model.n_rounds,
        n_trees=loaded.model.trees_per_round,
        tree=describe_tree(loaded=loaded, position=position, depth=depth),
        trace=None,
        no_trace_reason=None,
    )
    try:
        traces = read_traces(database, loaded.id)
    except NotFoundError as gone:
        detail.no_trace_reason = str(gone)
        return detail
    if traces is None:
        detail.no_trace_reason = "The table is too large for its rounds to be traced row by row."
    elif position >= len(traces):
        last = len(traces) // loaded.model.trees_per_round
        detail.no_trace_reason = f"Traces have a size limit, which rounds 1 to {last} used up."
    else:
        detail.trace = _worked(loaded, traces, position, detail, start)
    return detail


def _worked(
    loaded: LoadedModel, traces: Traces, position: int, detail: RoundDetail, start: int
) -> Trace:
    schema, table, trace = loaded.schema, traces.table, traces[position]
    algorithm = loaded.card.params["algorithm"]
    numbers = table.numbers[trace.rows].tolist()
    times_fitted = np.bincount(trace.fitted_rows, minlength=len(table.y))[trace.rows]
    page = slice(start, start + min(PAGE_ROWS, 1 + PAGE_VALUES // len(schema.features)))
    values, normalised = values_of(schema, table.X[trace.rows[page]]), trace.weights_normalised
    ends = [0.0, *trace.buckets[:-1].clip(max=1).tolist(), 1.0]
    leaf_values = algorithm in ("gentle", "logit")
    rows = [
        TracedRow(
            row=numbers[i],
            values=values[i - start],
            target=label_of(schema, table.y[row]),
            output=float(trace.outputs[i]) if leaf_values else label_of(schema, trace.outputs[i]),
            wrong=bool(trace.wrong[i]),
            times_fitted=int(times_fitted[i]),
            weight_before=trace.weights_before[i],
            weight_after=trace.weights_after[i],
            weight_normalised=normalised[i],
            bucket=(ends[i], ends[i + 1]),
        )
        for i, row in enumerate(trace.rows[page], start)
    ]
    following = position + loaded.model.trees_per_round
    alpha_formula, weight_rule = _formulas(loaded, detail)
    error = detail.error
    if detail.n_trees > 1:  # the round's error is then the mean of its trees'
        error = float(np.average(trace.wrong, weights=trace.weights_before))
    return Trace(
        columns=[feature.name for feature in schema.features],
        rows=rows,
        next=str(page.stop) if page.stop < len(numbers) else None,
        fitted_rows=table.numbers[trace.fitted_rows].tolist(),
        criterion=str(loaded.card.params["criterion"]),
        stumps=_stumps(loaded, trace, detail.tree),
        wrong_rows=table.numbers[trace.rows[trace.wrong]].tolist(),
        total_error=error,
        alpha=detail.alpha,
        alpha_formula=alpha_formula,
        weight_rule=weight_rule,
        weight_sum=trace.weights_after.sum(),
        draws=_draws(traces[following], numbers, page) if following < len(traces) else None,
    )


def _stumps(loaded: LoadedModel, trace: results.Trace, tree: Tree) -> list[Stump]:
    stumps, chosen = [], tree.root.split and tree.root.split.feature
    for feature, root, impurity in zip(
        loaded.schema.features, trace.stumps.tree_start[:-1], trace.stump_impurity, strict=True
    ):
        splits = trace.stumps.feature[root] != LEAF
        split = describe_split(loaded.schema, trace.stumps, int(root)) if splits else None
        stumps.append(
            Stump(
                feature=feature.name,
                split=split,
                condition=condition(feature, split, "left")[0] if split else None,
                impurity=np.nan_to_num(impurity),
                chosen=feature.name == chosen,
            )
        )
    return stumps


def _draws(following: results.Trace, numbers: list[int], page: slice) -> list[Draw] | None:
    if following.picks is None:
        return None
    picks = following.picks[page].tolist()
    drawn = [None] * len(picks) if following.draws is None else following.draws[page].tolist()
    return [
        Draw(number=draw, position=pick, row=numbers[pick])
        for draw, pick in zip(drawn, picks, strict=True)
    ]


def _formulas(loaded: LoadedModel, detail: RoundDetail) -> tuple[str, str]:
    """How α came about and how the weights moved, with the round's numbers filled in."""
    algorithm, rate = loaded.card.params["algorithm"], loaded.card.params["learning_rate"]
    assert isinstance(rate, int | float)
    error, alpha, n_classes = detail.error, detail.alpha, loaded.model.n_classes
    e, a, v = number(error), number(alpha), "" if rate == 1 else f"{number(rate)} × "
    if algorithm in ("real", "gentle", "logit"):
        said = f"α = {a}, the learning rate: the leaves carry the confidence."
        return said, _rule_of_confidence(algorithm, n_classes)
    if error == 0:
        ends = loaded.card.stop_reason == "perfect_fit" and detail.round == detail.n_rounds
        why = "to outvote every earlier round" if ends else "as if half a row were wrong"
        return f"The error is 0, so α is set to {a}, {why}.", "No row is wrong: the weights stay."
    odds = f"ln((1 − {e}) / {e})"
    grow, shrink = number(math.exp(min(alpha, 700))), number(math.exp(-alpha))
    if algorithm == "textbook":
        formula = f"{v}½ × {odds}"
        rule = f"Wrong rows × e^α = {grow}; right rows × e^−α = {shrink}."
    elif algorithm == "samme":
        formula = odds if n_classes == 2 else f"{odds} + ln({n_classes} − 1)"
        formula = f"{v}({formula})" if v and n_classes > 2 else v + formula
        rule = f"Wrong rows × e^α = {grow}; right rows keep their weight."
    elif algorithm == "rt":
        formula = f"{v}ln(1 / {e}²)"
        rule = f"Right rows × e^−α = {shrink}; wrong rows keep their weight."
    elif error >= 0.5:
        return f"The error is {e}, so the first tree is kept with α = {a}.", "Training ends."
    else:
        formula = v + odds
        rule = f"Each row × {shrink}^(1 − L), where its loss L runs from 0 (exact) to 1."
    return f"α = {formula} = {a}", rule


def _rule_of_confidence(algorithm: object, n_classes: int) -> str:
    if algorithm == "logit":
        return "Each row's first weight × p × (1 − p), where p is its probability so far."
    if algorithm == "gentle":
        return "Each row × e^(−α × y × f), where f is its leaf's value and y is +1 or −1."
    divisor = "2" if n_classes == 2 else f"({n_classes} − 1)"
    return f"Each row × e^(−α × h / {divisor}), where h is its leaf's score for its own class."
