"""Cards and jobs, laid out for a person."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from stumpwise.app.cli.remote import warn
from stumpwise.app.cli.terminal import print_json, print_table, remark, say

if TYPE_CHECKING:
    from stumpwise.app.payloads.jobs import Job
    from stumpwise.app.payloads.models import ModelCard
    from stumpwise.app.payloads.predictions import Predictions

_METRICS = {
    "classification": ("accuracy", "balanced_accuracy", "roc_auc", "log_loss"),
    "regression": ("rmse", "mae", "r2"),
}
_MOST_NAMES = 12
_MOST_ROWS = 40


def print_card(card: ModelCard, *, as_json: bool) -> None:
    if as_json:
        print_json(card.model_dump(mode="json"))
        return
    params = (f"{name}={value}" for name, value in card.params.items() if name != "draws")
    facts = {
        "Model": f"{card.name}:{card.version}",
        "Aliases": _listed(card.aliases),
        "Target": f"{card.target} ({card.task})",
        "Classes": _listed(card.classes or ()),
        "Features": _listed(feature.name for feature in card.features),
        "Ignored": _listed(column.name for column in card.ignored),
        "Rows": f"{card.n_rows:,}",
        "Rounds": f"{card.n_rounds:,} (stopped by {card.stop_reason})",
        "Options": " ".join(params),
    }
    print_table(None, [(label, text) for label, text in facts.items() if text])
    say("")
    measured = {"train": card.metrics.train, "test": card.metrics.test}
    parts = {part: metrics for part, metrics in measured.items() if metrics}
    print_table(
        ["Metric", *parts],
        [
            (name, *(getattr(metrics, name, None) for metrics in parts.values()))
            for name in _METRICS[card.task]
        ],
    )
    warn(card.warnings)


def print_predictions(answer: Predictions, *, as_json: bool) -> None:
    if as_json:
        print_json(answer.model_dump(mode="json", exclude_unset=True))
        return
    shown = slice(_MOST_ROWS)
    columns: list[tuple[str, Sequence[object]]] = list((answer.ids or {}).items())
    columns.append(("prediction", answer.predictions))
    if answer.probabilities:
        columns.append(("probability", list(map(max, answer.probabilities[shown]))))
    if answer.explanations:
        reasons = [_largest(each["contributions"]) for each in answer.explanations[shown]]
        columns.append(("largest contributions", reasons))
    rows = zip(*(values[shown] for _, values in columns), strict=True)
    print_table([name for name, _ in columns], rows)
    if (more := len(answer.predictions) - _MOST_ROWS) > 0:
        remark(f"{more:,} more rows. Pipe them, or give --output FILE.")


def _largest(contributions: dict[str, float]) -> str:
    names = sorted(contributions, key=lambda name: -abs(contributions[name]))[:3]
    return ", ".join(f"{name} {contributions[name]:+.3g}" for name in names)


def print_models(cards: list[ModelCard]) -> None:
    rows = []
    for card in cards:
        metric = _METRICS[card.task][0]
        score = getattr(card.metrics.test, metric, None)
        rows.append(
            (
                f"{card.name}:{card.version}",
                _listed(card.aliases),
                card.target,
                card.params.get("algorithm"),
                card.n_rounds,
                "" if score is None else f"{metric} {score:.4g}",
                _local_time(card.created_at),
            )
        )
    print_table(["Model", "Aliases", "Target", "Algorithm", "Rounds", "Test", "Created"], rows)


def print_jobs(jobs: list[Job]) -> None:
    rows = [(job.id, job.status, job.name, _local_time(job.created_at), _news(job)) for job in jobs]
    print_table(["Job", "Status", "Name", "Created", "Outcome"], rows)


def _news(job: Job) -> str:
    if job.status == "running":
        return f"{job.progress.stage} {job.progress.done:,}/{job.progress.total:,}"
    return f"{job.model.name}:{job.model.version}" if job.model else job.error or ""


def _listed(values: Iterable[object]) -> str:
    names = list(map(str, values))
    more = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + (f" and {more:,} more" if more > 0 else "")


def _local_time(moment: datetime | None) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}" if moment else ""
