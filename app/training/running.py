"""A job, from its stored rows to a published version."""

import math
from collections.abc import Sequence
from time import monotonic

from stumpwise.app.datasets.store import load_table
from stumpwise.app.exchange.model_file import History, ModelBundle
from stumpwise.app.insight.baselines import measure_baselines
from stumpwise.app.insight.evidence import collect
from stumpwise.app.jobs.attempts import REPORT_SECONDS, Attempt
from stumpwise.app.jobs.memory import require_memory, worker_memory
from stumpwise.app.payloads.jobs import LearningCurve, Progress
from stumpwise.app.registry.cards import describe_model
from stumpwise.app.registry.publishing import Origin, publish
from stumpwise.app.settings import Settings
from stumpwise.app.storage.database import Database
from stumpwise.app.tables.preparing import labelled
from stumpwise.app.training.recipes import Recipe
from stumpwise.core import results
from stumpwise.core.training import train

# The most of a job's time that goes into its live learning curve.
_CURVE_SHARE = 0.03
_CURVE_POINTS = 200


def run_job(database: Database, attempt: Attempt, settings: Settings) -> None:
    started = monotonic()
    recipe = Recipe.model_validate(attempt.recipe)
    require_memory(recipe.memory_bytes, worker_memory(settings))
    n_threads = settings.training_threads
    schema, test_id = recipe.table, attempt.test_dataset_id
    table = attempt.patiently(lambda: load_table(database, attempt.dataset_id))
    rows = labelled(schema, table.with_options(recipe.reading))
    del table
    tested = None
    if test_id is not None:
        tested = labelled(schema, attempt.patiently(lambda: load_table(database, test_id)))
    test = tested.data if tested else None

    training = train(
        rows.data,
        recipe.options,
        test_fraction=recipe.test_fraction,
        test=test,
        n_threads=n_threads,
        on_progress=_Reporter(attempt, classes=schema.classes is not None),
    )
    fit = training.fit
    attempt.progress = attempt.progress.model_copy(update={"stage": "saving"})
    card = describe_model(
        name=attempt.name,
        schema=schema,
        fit=fit,
        train_metrics=training.train_metrics,
        test_metrics=training.test_metrics,
        test_fraction=training.test_fraction,
        ignored=recipe.ignored,
        warnings=recipe.warnings,
        seconds=round(monotonic() - started, 3),
        continues=recipe.continues,
    )
    history = History(
        fit.errors, fit.alphas, fit.seconds, training.train_curve, training.test_curve
    )
    baselines = None
    if recipe.baselines:
        baselines = measure_baselines(
            training=training,
            data=rows.data,
            test=test,
            n_threads=n_threads,
            on_progress=lambda _: attempt.check(),
        )
    origin = Origin(
        job_id=attempt.job_id,
        dataset_id=attempt.dataset_id,
        test_dataset_id=test_id,
        recipe=recipe.model_copy(update={"options": fit.options}).model_dump(mode="json"),
        baselines=baselines,
        evidence=collect(
            training=training,
            data=rows.data,
            row_numbers=rows.rows + 1,
            test=test,
            test_row_numbers=tested.rows + 1 if tested else None,
        ),
    )
    attempt.patiently(
        lambda: publish(
            database,
            ModelBundle(fit.model, schema, card, history),
            name=attempt.name,
            origin=origin,
            together_with=lambda connection: attempt.succeed(connection, fit.model.n_rounds),
        )
    )


class _Reporter:
    """Called between rounds: stops a cancelled job, and passes progress on now and then."""

    def __init__(self, attempt: Attempt, *, classes: bool) -> None:
        self._attempt = attempt
        self._classes = classes
        self._progress_due = 0.0
        self._curve_due = monotonic() + REPORT_SECONDS

    def __call__(self, progress: results.Progress) -> None:
        self._attempt.check()
        now, last = monotonic(), self._attempt.progress
        if now < self._progress_due and progress.stage == last.stage:
            return
        curve = last.curve
        if now >= self._curve_due:
            curve = self._describe(progress.curve()) or curve
            self._curve_due = now + max(REPORT_SECONDS, (monotonic() - now) / _CURVE_SHARE)
        self._attempt.progress = Progress(
            stage=progress.stage, done=progress.done, total=progress.total, curve=curve
        )
        self._progress_due = now + REPORT_SECONDS / 4

    def _describe(self, curve: results.Curve | None) -> LearningCurve | None:
        if curve is None or not curve.rounds:
            return None
        step = math.ceil(len(curve.rounds) / _CURVE_POINTS)
        points = range(len(curve.rounds) - 1, -1, -step)[::-1]
        return LearningCurve(
            metric="accuracy" if self._classes else "rmse",
            rounds=[curve.rounds[point] for point in points],
            train=_at(curve.train, points),
            test=None if curve.test is None else _at(curve.test, points),
        )


def _at(scores: Sequence[float], points: range) -> list[float | None]:
    return [scores[i] if i < len(scores) and math.isfinite(scores[i]) else None for i in points]
