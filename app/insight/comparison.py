"""A model beside its baselines, or beside another model on one table."""

import math

import numpy as np

from stumpwise.app.errors import NotFoundError
from stumpwise.app.insight.wording import label_of
from stumpwise.app.payloads.diagnostics import (
    Baseline,
    Baselines,
    ComparedModel,
    Comparison,
    Disagreement,
)
from stumpwise.app.registry.cache import LoadedModel
from stumpwise.app.registry.cards import describe_metrics
from stumpwise.app.registry.evidence import read_baselines
from stumpwise.app.registry.models import find_model
from stumpwise.app.storage.database import Database
from stumpwise.app.tables.names import quoted
from stumpwise.app.tables.preparing import labelled
from stumpwise.app.tables.table import Table
from stumpwise.core.errors import OptionError
from stumpwise.core.metrics import ClassMetrics, QuantityMetrics
from stumpwise.core.scoring.predictor import measure

MAX_DISAGREEMENTS = 50
_MAX_EXACT_TRIALS = 2000


def baseline_table(*, database: Database, loaded: LoadedModel) -> Baselines:
    stored, boosted = read_baselines(database, loaded.id), loaded.card.metrics.test
    if stored is None or boosted is None:
        raise NotFoundError(
            "This version has no baselines. Train it again with baselines=true, and test rows."
        )
    kind = ClassMetrics if loaded.schema.classes else QuantityMetrics
    items = [
        Baseline(name=name, metrics=describe_metrics(kind(**stored[name]), loaded.schema.classes))
        for name in ("constant", "tree", "random_forest")
    ]
    items.append(Baseline(name="boosted", metrics=boosted))
    return Baselines(model=loaded.name, version=loaded.version, items=items)


def check_comparable(first: LoadedModel, second: LoadedModel) -> None:
    a, b = first.schema, second.schema
    if (a.task, a.target) != (b.task, b.target):
        raise OptionError(
            f"One model does {a.task} of {quoted(a.target)} and the other {b.task} of "
            f"{quoted(b.target)}. Compare models with the same task and target."
        )


def compare(
    *,
    database: Database,
    first: LoadedModel,
    second: LoadedModel,
    table: Table,
    dataset: str | None,
) -> Comparison:
    """Wins are counted in rows; the metrics honour each model's weight column."""
    pair = first, second
    read = [labelled(loaded.schema, table) for loaded in pair]
    # One model may leave out rows that the other takes, such as those of weight 0.
    rows, *kept = np.intersect1d(read[0].rows, read[1].rows, True, return_indices=True)
    if not len(rows):
        raise OptionError("The two models' weight columns leave no row in common.")
    metrics, predicted, misses = [], [], []
    for loaded, each, positions in zip(pair, read, kept, strict=True):
        data = each.data if len(rows) == len(each.rows) else each.data.take(positions)
        outputs = loaded.predictor.outputs(data.X)
        metrics.append(describe_metrics(measure(data, outputs), loaded.schema.classes))
        answers = outputs.argmax(axis=1) if data.n_classes else outputs
        predicted.append(answers)
        misses.append(answers != data.y if data.n_classes else np.abs(answers / 2 - data.y / 2))
    wins = [int((mine < theirs).sum()) for mine, theirs in (misses, misses[::-1])]

    if second.schema.classes is None:
        gaps = np.abs(predicted[0] / 2 - predicted[1] / 2)
    else:
        same = [first.schema.find_class(label) for label in second.schema.classes]
        in_first = np.array([-1 if code is None else code for code in same])
        gaps = (predicted[0] != in_first[predicted[1].astype(np.int64)]).astype(np.float64)
    different = np.flatnonzero(gaps)
    shown = different[np.argsort(-gaps[different], kind="stable")[:MAX_DISAGREEMENTS]]
    a, b = (
        ComparedModel(model=loaded.name, version=loaded.version, metrics=measured, wins=won)
        for loaded, measured, won in zip(pair, metrics, wins, strict=True)
    )
    refs = [f"{loaded.name}:{loaded.version}" for loaded in pair]
    warnings = [
        f"{ref} was fitted on this dataset, so it will do worse on new rows."
        for ref in refs
        if dataset is not None and find_model(database, ref).dataset == dataset
    ]
    return Comparison(
        n_rows=len(rows),
        models=(a, b),
        n_different=len(different),
        p_value=sign_test(*wins),
        disagreements=[
            Disagreement(
                row=int(rows[i]) + 1,
                target=label_of(first.schema, read[0].data.y[kept[0][i]]),
                predictions=(
                    label_of(first.schema, predicted[0][i]),
                    label_of(second.schema, predicted[1][i]),
                ),
            )
            for i in shown
        ],
        warnings=list(dict.fromkeys(warnings + read[0].warnings + read[1].warnings)),
    )


def sign_test(wins: int, losses: int) -> float:
    """The chance that a fair coin splits this unevenly; for classes, McNemar's test."""
    n = wins + losses
    if n > _MAX_EXACT_TRIALS:
        return math.erfc(max(0, abs(wins - losses) - 1) / math.sqrt(2 * n))
    tail = sum(math.comb(n, k) for k in range(min(wins, losses) + 1))
    return min(1.0, 2 * tail / (1 << n))
