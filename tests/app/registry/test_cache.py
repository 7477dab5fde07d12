"""A cache in this process stands for another API process beside the shared server."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest
import sqlalchemy as sa

from stumpwise.app.errors import DamagedModelError, NotFoundError
from stumpwise.app.registry.cache import ModelCache
from stumpwise.app.storage.database import Database
from stumpwise.app.storage.tables import chunks, models
from tests.app.servers import train, wait_for
from tests.app.trainings import answer_of, answering


@pytest.fixture(params=["server", "postgres_server"], ids=["sqlite", "postgres"])
def shared(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def database(shared):
    with closing(Database(shared.database_url)) as database:
        yield database


@pytest.fixture
def cache(database):
    with closing(ModelCache(database, max_bytes=2**30)) as cache:
        yield cache


def test_a_busy_process_follows_each_change_as_soon_as_it_is_acknowledged(shared, cache):
    api = shared.client()
    name = train(api, **answering("a"))["name"]
    live, over = f"{name}@live", threading.Event()

    def version_of(ref):
        return (cache.peek(ref) or cache.get(ref)).version

    def keep_the_lease_fresh():
        while not over.wait(0.001):
            with suppress(NotFoundError):
                version_of(name), version_of(live)

    with ThreadPoolExecutor() as pool:
        traffic = pool.submit(keep_the_lease_fresh)
        try:
            for version in range(2, 6):
                train(api, **answering("a"), name=name)
                assert version_of(name) == version
            for version in (1, 2, 3, 2, 4, 1):
                api.put(f"/models/{name}/aliases/live", json={"version": version})
                assert version_of(live) == version
            for version in (5, 4, 3):
                api.delete(f"/models/{name}:{version}")
                assert version_of(name) == version - 1
            api.delete(f"/models/{name}?all=true&force=true")
            for ref in (name, live, f"{name}:1"):
                with pytest.raises(NotFoundError):
                    version_of(ref)
        finally:
            over.set()
        traffic.result()


def test_requests_at_once_share_one_copy_which_goes_when_it_is_deleted(shared, cache):
    api = shared.client()
    name = train(api, **answering("a"))["name"]
    assert cache.peek(name) is None
    with ThreadPoolExecutor(8) as pool:
        copies = set(pool.map(cache.get, [name, f"{name}:1"] * 4))
    assert copies == {wait_for(lambda: cache.peek(name))}
    assert cache.nbytes == copies.pop().nbytes

    api.delete(f"/models/{name}:1")
    wait_for(lambda: cache.nbytes == 0)


def test_the_models_used_longest_ago_make_room(shared, database, cache):
    a, b, c = (train(shared.client(), **answering(label))["name"] for label in "abc")
    room_for_two = int(cache.get(a).nbytes * 2.5)
    with closing(ModelCache(database, max_bytes=room_for_two)) as small:
        first_a, first_b = small.get(a), small.get(b)
        small.get(a), small.get(c)
        assert small.nbytes <= room_for_two
        assert small.get(a) is first_a
        assert small.get(b) is not first_b
    with closing(ModelCache(database, max_bytes=1)) as tiny:
        tiny.get(a)
        assert tiny.get(b) is tiny.get(b)
        assert tiny.nbytes == tiny.get(b).nbytes


def test_a_damaged_model_gets_a_clear_error_and_the_others_keep_serving(shared, database, cache):
    api = shared.client()
    damaged, sound = (train(api, **answering(label))["name"] for label in "ab")
    blob = sa.select(models.c.blob_id).where(models.c.name == damaged).scalar_subquery()
    with database.write() as connection:
        content = bytearray(connection.scalar(sa.select(chunks.c.content).filter_by(blob_id=blob)))
        content[500:520] = bytes(20)
        connection.execute(chunks.update().filter_by(blob_id=blob).values(content=content))

    with pytest.raises(DamagedModelError, match=f"{damaged}:1 cannot be loaded"):
        cache.get(damaged)
    assert [answer_of(api, ref) for ref in (damaged, sound)] == [422, "b"]
    assert api.delete(f"/models/{damaged}:1").status_code == 204
