"""Models in memory, ready to predict, and as fresh as `leases` demands.

One thread renews the lease, with one query for the names that changed. While the database cannot
be reached, references keep the meaning that they last had.
"""

import asyncio
import logging
import math
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from time import monotonic

import sqlalchemy as sa

from stumpwise.app.errors import UnavailableError
from stumpwise.app.exchange.model_file import History, ModelBundle
from stumpwise.app.payloads.models import ModelCard
from stumpwise.app.registry.leases import LEASE_SECONDS, show_followed
from stumpwise.app.registry.models import LOCATION, bundle_at
from stumpwise.app.registry.refs import parse_ref, resolve, select_version
from stumpwise.app.storage.changes import listen
from stumpwise.app.storage.database import Database, Row
from stumpwise.app.storage.tables import model_names, models
from stumpwise.app.tables.encoding import Encoder
from stumpwise.app.tables.schema import Schema
from stumpwise.core.model import Model
from stumpwise.core.scoring.predictor import Predictor

logger = logging.getLogger(__name__)

# A database that has not answered after this long counts as down, until it does answer.
_PATIENCE_SECONDS = 2.0
_IDLE_RENEWAL_SECONDS = 1.0
# A schema and a card take several times more room as Python objects than as JSON.
_OBJECT_BYTES_PER_CHARACTER = 8

_CHANGED = sa.select(model_names.c.name, model_names.c.revision).where(
    model_names.c.revision > sa.bindparam("seen")
)


@dataclass(slots=True, eq=False)
class LoadedModel:
    id: int
    name: str
    version: int
    card: ModelCard
    schema: Schema
    model: Model
    history: History
    encoder: Encoder
    predictor: Predictor
    bundle: ModelBundle
    nbytes: int
    used_at: float


class ModelCache:
    """Holds at most `max_bytes` of models, or one model that is larger than that."""

    def __init__(self, database: Database, *, max_bytes: int) -> None:
        self._database = database
        self._max_bytes = max_bytes
        self._lock = threading.Condition()
        self._loaded: dict[int, LoadedModel] = {}
        self._loading: dict[int, Future[LoadedModel]] = {}
        self._by_ref: dict[str, LoadedModel] = {}
        self._revision = 0  # `_by_ref` follows every change up to this one
        self._trusted_until = self._renew_at = 0.0
        self._asked_at = 0.0  # when the latest renewal that has ended began
        self._reachable = True
        self._wanted, self._closed = threading.Event(), threading.Event()
        # Threads of our own, since uploads can fill the server's pool.
        self._waiters = ThreadPoolExecutor(64, thread_name_prefix="model-cache")
        self._threads = [threading.Thread(target=self._keep_fresh, daemon=True)]
        self._threads[0].start()
        if not database.is_sqlite:
            self._threads += [listen(database, "stumpwise_registry", self._catch_up, self._closed)]

    @property
    def nbytes(self) -> int:
        with self._lock:
            return sum(loaded.nbytes for loaded in self._loaded.values())

    def peek(self, ref: str) -> LoadedModel | None:
        """The model, if that can be said without waiting."""
        now = monotonic()
        if now > self._renew_at:
            self._renew_at = now + LEASE_SECONDS / 2
            self._wanted.set()
        if now > self._trusted_until or (loaded := self._by_ref.get(ref)) is None:
            return None
        loaded.used_at = now
        return loaded

    async def fetch(self, ref: str) -> LoadedModel:
        if loaded := self.peek(ref):
            return loaded
        return await asyncio.wrap_future(self._waiters.submit(self.get, ref))

    def get(self, ref: str) -> LoadedModel:
        asked_at = monotonic()
        with self._lock:
            if self._trusted_until < asked_at:
                self._wanted.set()
                if not self._lock.wait_for(
                    lambda: self._trusted_until >= asked_at, _PATIENCE_SECONDS
                ):
                    self._trusted_until, self._reachable = math.inf, False
                    self._lock.notify_all()
            loaded = self._by_ref.get(ref)
        if loaded is None and not self._reachable:
            raise UnavailableError(
                "The database cannot be reached, and this model is not in memory. "
                "Try again in a few seconds."
            )
        loaded = loaded or self._look_up(ref)
        loaded.used_at = asked_at
        return loaded

    def close(self) -> None:
        self._closed.set()
        self._wanted.set()
        self._waiters.shutdown(wait=False, cancel_futures=True)
        for thread in self._threads:
            thread.join(_PATIENCE_SECONDS)

    def _look_up(self, ref: str) -> LoadedModel:
        revision = self._revision
        with self._database.read() as connection:
            location = resolve(connection, parse_ref(ref), *LOCATION)
        loaded = self._load_once(location)
        with self._lock:
            # If a change was followed meanwhile, it may have been to this reference.
            if revision == self._revision and loaded.id in self._loaded:
                self._by_ref[ref] = self._by_ref[f"{loaded.name}:{loaded.version}"] = loaded
        return loaded

    def _load_once(self, location: Row) -> LoadedModel:
        """Requests that want the same model at the same time share one load."""
        mine: Future[LoadedModel] = Future()
        with self._lock:
            if location.id in self._loaded:
                return self._loaded[location.id]
            loading = self._loading.setdefault(location.id, mine)
        if loading is mine:
            try:
                loaded = _prepare(location.id, bundle_at(self._database, location))
                self._admit(loaded)
                mine.set_result(loaded)
            except Exception as error:
                mine.set_exception(error)
            finally:
                del self._loading[location.id]
        return loading.result()

    def _admit(self, loaded: LoadedModel) -> None:
        with self._lock:
            excess = self.nbytes + loaded.nbytes - self._max_bytes
            for oldest in sorted(self._loaded.values(), key=lambda model: model.used_at):
                if excess > 0:
                    excess -= self._loaded.pop(oldest.id).nbytes
            self._by_ref = {ref: m for ref, m in self._by_ref.items() if m.id in self._loaded}
            self._loaded[loaded.id] = loaded

    def _catch_up(self, connection: sa.Connection) -> None:
        """Follow a change that was announced, and show that to whoever waits to acknowledge it."""
        told_at = monotonic()
        with self._lock:
            self._wanted.set()
            self._lock.wait_for(lambda: self._asked_at >= told_at, _PATIENCE_SECONDS)
        show_followed(connection, self._revision)

    def _keep_fresh(self) -> None:
        while not self._closed.is_set():
            self._wanted.clear()
            asked_at = monotonic()
            try:
                self._follow_changes()
                reachable = True
            except Exception as error:
                reachable = False
                if self._reachable:
                    unexpected = not isinstance(error, UnavailableError)
                    logger.warning("Predicting from memory alone", exc_info=unexpected)
            # While attempts fail slowly, they follow one another and no request waits for them.
            timed_out = not reachable and monotonic() - asked_at > _PATIENCE_SECONDS / 2
            with self._lock:
                self._trusted_until = math.inf if timed_out else asked_at + LEASE_SECONDS
                self._asked_at, self._reachable = asked_at, reachable
                self._lock.notify_all()
            self._wanted.wait(0 if timed_out else _IDLE_RENEWAL_SECONDS)

    def _follow_changes(self) -> None:
        with self._database.read() as connection:
            changed = dict(connection.execute(_CHANGED, {"seen": self._revision}).all())
            if not changed:
                return
            with self._lock:
                refs = [ref for ref, loaded in self._by_ref.items() if loaded.name in changed]
            meanings = {
                ref: connection.scalar(select_version(parse_ref(ref), models.c.id)) for ref in refs
            }
        with self._lock:
            self._revision = max(changed.values())
            for ref, loaded in list(self._by_ref.items()):
                if loaded.name not in changed:
                    continue
                model_id = meanings.get(ref)
                if model_id in self._loaded:
                    self._by_ref[ref] = self._loaded[model_id]
                    continue
                del self._by_ref[ref]
                if model_id is not None:
                    self._waiters.submit(self._look_up, ref)
                elif ref in meanings and ":" in ref:
                    del self._loaded[loaded.id]


def _prepare(model_id: int, bundle: ModelBundle) -> LoadedModel:
    card, predictor = bundle.card, Predictor(bundle.model)
    arrays = (*vars(bundle.model.forest).values(), *vars(bundle.history).values())
    text = card.model_dump_json() + bundle.schema.model_dump_json()
    return LoadedModel(
        id=model_id,
        name=card.name,
        version=card.version,
        card=card,
        schema=bundle.schema,
        model=bundle.model,
        history=bundle.history,
        encoder=Encoder(bundle.schema),
        predictor=predictor,
        bundle=bundle,
        nbytes=predictor.nbytes
        + sum(array.nbytes for array in arrays if array is not None)
        + _OBJECT_BYTES_PER_CHARACTER * len(text),
        used_at=monotonic(),
    )
