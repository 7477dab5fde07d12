"""`stumpwise.Client`."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Literal, Self, Unpack
from urllib.parse import quote

from stumpwise.app.client import bodies
from stumpwise.app.client.batches import predict_in_batches
from stumpwise.app.client.connection import PASSING_STATUSES, Connection
from stumpwise.app.client.errors import JobError, ResponseError, UnreachableError
from stumpwise.app.client.options import PredictKeywords, ReadingKeywords, TrainKeywords
from stumpwise.app.client.progress import progress_bar
from stumpwise.app.files import FilePath, write_file
from stumpwise.app.payloads.datasets import Dataset
from stumpwise.app.payloads.files import FileFormat, file_name, format_of
from stumpwise.app.payloads.jobs import Job, Status
from stumpwise.app.payloads.metrics import Evaluation
from stumpwise.app.payloads.models import Alias, ModelCard, Round
from stumpwise.app.payloads.pages import Page
from stumpwise.app.payloads.predictions import Predictions
from stumpwise.app.rows import Rows, is_file, plain_rows
from stumpwise.core.errors import DataError, OptionError, StumpwiseError

TableFormat = Literal["csv", "jsonl", "parquet"]

DEFAULT_URL = "http://localhost:8000"
_MEDIA_TYPES: dict[TableFormat, str] = {
    "csv": "text/csv",
    "jsonl": "application/x-ndjson",
    "parquet": "application/vnd.apache.parquet",
}
# A job outlives a restart of its server, so waiting for it does too.
_OUTAGE_SECONDS = 60.0


@dataclass(frozen=True)
class ScoredFile:
    model: str  # name:version
    warnings: list[str]
    chunks: Iterator[bytes]


class Client:
    """A Stumpwise server. It is safe to share between threads.

    `url` defaults to STUMPWISE_URL, and `api_key` to STUMPWISE_API_KEY or else
    STUMPWISE_PREDICT_KEY. `timeout` is the longest silence of the server, in seconds.

    A `model` is `name`, `name:3`, `name@alias` or a card. `rows` may be a path, an open file,
    a pandas or polars data frame, a numpy matrix, a dict of columns, records or lists.
    """

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        timeout: float | None = 600.0,
        retries: int = 3,
    ) -> None:
        url = url or os.environ.get("STUMPWISE_URL") or DEFAULT_URL
        key = api_key or os.environ.get("STUMPWISE_API_KEY")
        key = key or os.environ.get("STUMPWISE_PREDICT_KEY")
        self._server = Connection(url, key, timeout=timeout, retries=retries)

    def __repr__(self) -> str:
        return f"Client({self._server.url!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._server.close()

    def train(
        self,
        rows: Rows | None = None,
        y: Any = None,
        *,
        sample_weight: Any = None,
        progress: bool | None = None,
        **options: Unpack[TrainKeywords],
    ) -> ModelCard:
        """Train, and wait for the model. Give the target's name, or its values as `y`.

        The options are those of `POST /train`. Ctrl-C cancels the job.
        """
        job = self.submit(rows, y, sample_weight=sample_weight, **options)
        try:
            return self.wait(job, progress=progress)
        except KeyboardInterrupt:
            with suppress(StumpwiseError):
                self.cancel(job.id)
            raise

    def submit(
        self,
        rows: Rows | None = None,
        y: Any = None,
        *,
        sample_weight: Any = None,
        **options: Unpack[TrainKeywords],
    ) -> Job:
        """Queue the job that `train` would, without waiting for it."""
        sent = bodies.with_declared_categories(rows, {**options, "wait": 0})
        if y is not None:
            request = bodies.labelled_request(rows, y, sample_weight, sent)
            return self._server.ask(Job, "POST", "/train", **request)
        if sample_weight is not None:
            raise DataError("sample_weight goes with y. With a target, name a `weight` column.")
        if rows is None:
            return self._server.ask(Job, "POST", "/train", **bodies.json_request(sent))
        with bodies.upload_request(rows, sent) as request:
            return self._server.ask(Job, "POST", "/train", **request)

    def wait(
        self, job: Job | str, *, timeout: float | None = None, progress: bool | None = None
    ) -> ModelCard:
        """The job's model. Raises `JobError` if it has none, and `TimeoutError` if it is late."""
        state = self.job(job) if isinstance(job, str) else job
        started = heard = time.monotonic()
        with progress_bar(progress) as show:
            while not state.finished:
                show(state)
                waited = time.monotonic() - started
                if timeout is not None and waited >= timeout:
                    raise TimeoutError(f"Job {state.id} is still {state.status}, and goes on.")
                time.sleep(min(0.01 + waited / 20, 0.25))
                try:
                    state, heard = self.job(state.id), time.monotonic()
                except (UnreachableError, ResponseError) as error:
                    lasting = (
                        isinstance(error, ResponseError) and error.status not in PASSING_STATUSES
                    )
                    if lasting or time.monotonic() - heard > _OUTAGE_SECONDS:
                        raise
        if state.model is None:
            raise JobError(state)
        return state.model

    def predict(
        self,
        model: ModelCard | str,
        rows: Rows,
        *,
        batch_size: int | None = None,
        **options: Unpack[PredictKeywords],
    ) -> Predictions:
        """Rows in memory go in batches, which one version answers. A file is streamed whole."""
        rows, sent = plain_rows(rows), {**options, "model": _ref(model)}
        if not is_file(rows):
            return predict_in_batches(self._server, rows, sent, batch_size)
        with bodies.upload_request(rows, sent) as request:
            return self._server.ask(Predictions, "POST", "/predict", **request)

    @contextmanager
    def score_file(
        self,
        model: ModelCard | str,
        rows: Rows,
        format: TableFormat = "csv",
        **options: Unpack[PredictKeywords],
    ) -> Iterator[ScoredFile]:
        """The predictions as the bytes of a file, to be read within the `with` block."""
        accept = {"Accept": _MEDIA_TYPES[format]}
        with (
            bodies.upload_request(rows, {**options, "model": _ref(model)}) as request,
            self._server.stream("POST", "/predict", headers=accept, **request) as response,
        ):
            warnings = json.loads(response.headers.get("Stumpwise-Warnings", "[]"))
            yield ScoredFile(response.headers["Stumpwise-Model"], warnings, response.iter_bytes())

    def evaluate(
        self,
        model: ModelCard | str,
        rows: Rows,
        *,
        target: str | None = None,
        **options: Unpack[ReadingKeywords],
    ) -> Evaluation:
        """Measure a model on new labelled rows. The server keeps the result."""
        with bodies.upload_request(rows, {**options, "target": target}) as request:
            return self._server.ask(Evaluation, "POST", f"{_path(model)}/evaluate", **request)

    def upload(
        self, rows: Rows, *, name: str | None = None, **options: Unpack[ReadingKeywords]
    ) -> Dataset:
        """Store a table once, to train on it with `dataset=`."""
        with bodies.upload_request(rows, {**options, "name": name}) as request:
            return self._server.ask(Dataset, "POST", "/datasets", **request)

    def models(self, name: str | None = None, *, latest: bool = False) -> Iterator[ModelCard]:
        """Versions, newest first; `latest` keeps only the newest of each name."""
        return self._items(Page[ModelCard], "/models", name=name, latest=latest)

    def model(self, model: ModelCard | str) -> ModelCard:
        return self._server.ask(ModelCard, "GET", _path(model))

    def rounds(self, model: ModelCard | str) -> Iterator[Round]:
        return self._items(Page[Round], f"{_path(self.model(model))}/rounds")

    def set_alias(self, name: str, alias: str, version: int) -> Alias:
        """Point `name@alias` at a version, to promote it or to roll back."""
        path, body = f"{_path(name)}/aliases/{_segment(alias)}", {"version": version}
        return self._server.ask(Alias, "PUT", path, json=body)

    def delete(self, model: ModelCard | str, *, all: bool = False, force: bool = False) -> None:
        """Delete a version, or `all` of a name; `force` deletes the aliases to it too."""
        with self._server.stream("DELETE", _path(model), params={"all": all, "force": force}):
            pass

    def jobs(self, status: Status | None = None) -> Iterator[Job]:
        """Jobs, newest first."""
        return self._items(Page[Job], "/jobs", status=status)

    def job(self, job_id: str) -> Job:
        return self._server.ask(Job, "GET", f"/jobs/{_segment(job_id)}")

    def cancel(self, job_id: str) -> Job:
        return self._server.ask(Job, "POST", f"/jobs/{_segment(job_id)}/cancel")

    def export(
        self,
        model: ModelCard | str,
        path: FilePath | None = None,
        *,
        format: FileFormat | None = None,
    ) -> Path:
        """Save a model, by default as NAME-vVERSION.stumpwise. A path in .onnx gives ONNX."""
        if path is None:
            model = self.model(model)
            path = Path(file_name(model, format or "stumpwise")).name
        return write_file(path, self.download(model, format=format or format_of(Path(path))))

    def download(
        self, model: ModelCard | str, *, format: FileFormat = "stumpwise"
    ) -> Iterator[bytes]:
        """The bytes that `export` saves, in chunks."""
        path = f"{_path(model)}/export"
        with self._server.stream("GET", path, params={"format": format}) as response:
            yield from response.iter_bytes()

    def import_model(
        self, file: FilePath | IO[bytes] | bytes, *, name: str | None = None
    ) -> ModelCard:
        """Store a model file as the next version of `name`: by default, the name in the file."""
        with bodies.upload_request(file, {"name": name}) as request:
            return self._server.ask(ModelCard, "POST", "/models/import", **request)

    def _items[Item](self, kind: type[Page[Item]], path: str, **filters: object) -> Iterator[Item]:
        params = {name: value for name, value in filters.items() if value is not None}
        while True:
            page = self._server.ask(kind, "GET", path, params=params)
            yield from page.items
            if page.next is None:
                return
            params["cursor"] = page.next


def _ref(model: ModelCard | str) -> str:
    return model if isinstance(model, str) else f"{model.name}:{model.version}"


def _path(model: ModelCard | str) -> str:
    return f"/models/{_segment(_ref(model))}"


def _segment(text: str) -> str:
    """One step of a path, which no name can turn into another route."""
    if not text.strip(".") or "/" in text:
        raise OptionError(f"{text[:100]!r} is not the name of a model, an alias or a job.")
    return quote(text, safe=":@", errors="replace")
