"""Checking a training request, and queueing its job. A request that is refused stores nothing."""

import re
import secrets
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace

import sqlalchemy as sa

from stumpwise.app.datasets.store import find_dataset, load_table, new_dataset
from stumpwise.app.errors import ConflictError
from stumpwise.app.jobs.heartbeats import largest_memory
from stumpwise.app.jobs.memory import require_memory
from stumpwise.app.jobs.queue import JobQueue
from stumpwise.app.jobs.records import Idempotency, add_job, earlier_job, read_job, require_room
from stumpwise.app.payloads.jobs import Job
from stumpwise.app.payloads.models import IgnoredColumn, ModelCard
from stumpwise.app.payloads.training import ContinueOptions, TrainOptions
from stumpwise.app.registry.refs import parse_ref, resolve
from stumpwise.app.settings import Settings
from stumpwise.app.storage.database import Database, Row
from stumpwise.app.storage.tables import datasets, models
from stumpwise.app.tables.names import listed
from stumpwise.app.tables.options import ColumnChoices, Limits, ReadOptions
from stumpwise.app.tables.preparing import labelled, prepare
from stumpwise.app.tables.table import Table
from stumpwise.app.training.recipes import Recipe, core_options
from stumpwise.core.errors import DataError, OptionError
from stumpwise.core.memory import memory_needed
from stumpwise.core.options import task_of

_ENDED = {
    "perfect_fit": "its last tree made no error",
    "no_better_than_chance": "its next tree was no better than chance",
}


@dataclass(frozen=True)
class Intake:
    """Where a request goes, and the key under which it may have come before."""

    database: Database
    queue: JobQueue
    settings: Settings
    idempotency: Idempotency | None

    def earlier(self, connection: sa.Connection) -> str | None:
        """The job of an earlier copy of this request. For a new one, there must be room."""
        job_id = earlier_job(connection, self.idempotency)
        if job_id is None:
            require_room(connection, self.settings.max_queued_jobs)
        return job_id

    def add(
        self, connection: sa.Connection, recipe: Recipe, name: str, data: str, test: str | None
    ) -> Job:
        for dataset_id in filter(None, (data, test)):
            find_dataset(connection, dataset_id, datasets.c.id)
        return add_job(
            connection,
            self.queue,
            name=name,
            dataset_id=data,
            test_dataset_id=test,
            recipe=recipe.model_dump(mode="json"),
            idempotency=self.idempotency,
        )


def submit_training(
    intake: Intake,
    request: TrainOptions,
    *,
    read_table: Callable[[], Table] | None,
    filename: str | None,
) -> Job:
    """Queue a job on the table that came with the request, or on a stored one."""
    database, stored = intake.database, request.dataset or ""
    _check_sources(request, has_rows=read_table is not None)
    with database.read() as connection:
        earlier, memory = intake.earlier(connection), largest_memory(connection)
    if earlier:
        return read_job(database, earlier)
    table = read_table() if read_table else load_table(database, stored)
    test = None if request.test_dataset is None else load_table(database, request.test_dataset)
    # A large table is written ahead while it is checked, and thrown away if the check fails.
    with ThreadPoolExecutor(1) as checker, ExitStack() as stack:
        planning = checker.submit(_plan, request, table, test, intake.settings.limits)
        new = stack.enter_context(new_dataset(database, table)) if read_table else None
        recipe = planning.result()
        require_memory(recipe.memory_bytes, memory)
        name = request.name or _generated_name(recipe.table.target)
        with database.write() as connection:
            if not (earlier := intake.earlier(connection)):
                data = new.add(connection, name=filename or name, temporary=True) if new else stored
                return intake.add(connection, recipe, name, data, request.test_dataset)
    return read_job(database, earlier)


def submit_more_rounds(intake: Intake, ref: str, request: ContinueOptions) -> Job:
    """Fitting is deterministic, so the new version begins with the very trees of the old one."""
    with intake.database.write() as connection:
        if not (earlier := intake.earlier(connection)):
            model = resolve(connection, parse_ref(ref), *models.c)
            recipe = _extend(model, request)
            require_memory(recipe.memory_bytes, largest_memory(connection))
            return intake.add(
                connection, recipe, model.name, model.dataset_id, model.test_dataset_id
            )
    return read_job(intake.database, earlier)


def _extend(model: Row, request: ContinueOptions) -> Recipe:
    version, card = f"{model.name}:{model.version}", ModelCard.model_validate(model.card)
    if model.recipe is None or model.dataset_id is None:
        why = "it was imported" if model.job_id is None else "its dataset was deleted"
        raise ConflictError(f"{version} cannot be trained further: {why}. Use POST /train.")
    if card.stop_reason in _ENDED:
        raise ConflictError(
            f"{version} cannot be trained further: {_ENDED[card.stop_reason]}. "
            "Use POST /train with another max_depth or algorithm."
        )
    recipe = Recipe.model_validate(model.recipe)
    options = replace(
        recipe.options,
        n_estimators=card.n_rounds + request.rounds,
        calibrate=card.calibrated or None,
        max_seconds=request.max_seconds,
    )
    options.check(card.task)
    schema = recipe.table
    shape = (card.n_rows, len(schema.features), len(schema.classes or ()))
    growth = memory_needed(*shape, options) - memory_needed(*shape, recipe.options)
    needed = recipe.memory_bytes + max(growth, 0)
    changes = {"options": options, "memory_bytes": needed, "continues": version}
    return recipe.model_copy(update=changes)


def _check_sources(request: TrainOptions, *, has_rows: bool) -> None:
    if not has_rows and request.dataset is None:
        raise DataError(
            "There is no data. Send a file (curl -F file=@FILE), `rows`, `X` and `y`, "
            "or the id of a `dataset`."
        )
    if has_rows and request.dataset is not None:
        raise OptionError("The request has both rows and a `dataset`. Send one of them.")
    for option in ("columns", "header", "sheet", "delimiter"):
        if request.dataset is not None and getattr(request, option) is not None:
            raise OptionError(f"`{option}` applies to reading a file: send it to POST /datasets.")
    if request.test_dataset is not None and request.test_fraction:
        raise OptionError("Give `test_dataset` or `test_fraction`, not both.")
    if request.baselines and request.test_dataset is None and request.test_fraction == 0:
        raise OptionError("`baselines` needs test rows, so `test_fraction` cannot be 0.")
    if request.test_dataset is not None and request.test_dataset == request.dataset:
        raise OptionError(
            "`test_dataset` is the training dataset, so it would not test anything. "
            "Leave it out, and a share of the rows is held out."
        )


def _plan(request: TrainOptions, table: Table, test: Table | None, limits: Limits) -> Recipe:
    if request.target is None:
        raise OptionError(f"Name the column to predict in `target`: one of {listed(table.names)}.")
    reading = ReadOptions(
        na_values=request.na_values or (), decimal=request.decimal, day_first=request.day_first
    )
    choices = ColumnChoices(
        target=request.target,
        features=request.features,
        ignore=request.ignore or (),
        categorical=request.categorical or (),
        weight=request.weight,
    )
    task = request.task or (task_of(request.algorithm) if request.algorithm else None)
    prepared = prepare(table.with_options(reading), choices, task, limits, sample_only=True)
    schema, data = prepared.schema, prepared.data
    options = core_options(request, schema)
    warnings, held_bytes = prepared.warnings, _size(table)
    if test is not None:
        try:
            tested = labelled(schema, test)
        except (DataError, OptionError) as error:
            raise DataError(f"In test_dataset: {error}") from error
        warnings = [*warnings, *(f"In test_dataset: {warning}" for warning in tested.warnings)]
        held_bytes += tested.data.X.nbytes + _size(test)
    return Recipe(
        table=schema,
        reading=reading,
        options=options,
        test_fraction=request.test_fraction,
        baselines=request.baselines,
        memory_bytes=held_bytes
        + memory_needed(len(prepared.rows), data.X.shape[1], data.n_classes, options),
        ignored=[IgnoredColumn(name=each.name, reason=each.reason) for each in prepared.ignored],
        warnings=warnings,
    )


def _size(table: Table) -> int:
    return sum(int(column.estimated_size()) for column in table.columns)


def _generated_name(target: str) -> str:
    words = re.findall("[a-z0-9]+", target.lower()[:40])
    return "-".join([*(words or ["model"]), secrets.token_hex(4)])
