import random
import threading
from contextlib import closing

import pytest
import sqlalchemy as sa

from stumpwise.app.errors import NotFoundError, StorageFullError, UnavailableError
from stumpwise.app.migrate import migrate
from stumpwise.app.storage.blobs import CHUNK_BYTES, draft, in_chunks, purge, read_chunks, release
from stumpwise.app.storage.database import Database
from stumpwise.app.storage.tables import blobs, chunks

LARGE = random.Random(0).randbytes(2 * CHUNK_BYTES + 5)


def store(database, **parts):
    contents = {name: in_chunks(content) for name, content in parts.items()}
    with draft(database, contents) as blob, database.write() as connection:
        blob.keep(connection)
    return blob.id


def counts(database):
    with database.read() as connection:
        return [
            connection.scalar(sa.select(sa.func.count()).select_from(t)) for t in (blobs, chunks)
        ]


def test_parts_come_back_whole_until_they_are_released(database):
    parts = {"empty": b"", "large": LARGE, "small": b"abc"}
    blob_id = store(database, **parts)
    purge(database)
    assert {name: b"".join(read_chunks(database, blob_id, name)) for name in parts} == parts

    reading = read_chunks(database, blob_id, "large")
    next(reading)
    with database.write() as connection:
        release(connection, [blob_id])
    purge(database)

    with pytest.raises(NotFoundError):
        list(reading)
    assert counts(database) == [0, 0]


def test_a_blob_whose_transaction_fails_leaves_nothing(database):
    def fail():
        with draft(database, {"a": in_chunks(LARGE)}) as blob, database.write() as connection:
            blob.keep(connection)
            raise KeyError

    with pytest.raises(KeyError):
        fail()
    assert counts(database) == [0, 0]


def test_an_unfinished_blob_is_purged_only_once_abandoned_and_cannot_then_be_kept(database):
    with draft(database, {"a": in_chunks(LARGE)}) as blob:
        purge(database)
        assert counts(database) == [1, 2]
        with database.write() as connection:
            connection.execute(blobs.update().values(expires_at=1))
        purge(database)
        assert counts(database) == [0, 0]
        with pytest.raises(UnavailableError), database.write() as connection:
            blob.keep(connection)


def test_others_can_write_in_the_middle_of_a_large_blob(database, database_url):
    stored = []

    def contents():
        yield from in_chunks(LARGE)
        with closing(Database(database_url)) as other:
            writer = threading.Thread(target=lambda: stored.append(store(other, small=b"x")))
            writer.start()
            writer.join(20)
        yield from in_chunks(LARGE)

    with draft(database, {"a": contents()}):
        assert stored


def test_a_full_disk_is_a_clear_error_and_leaves_nothing(tmp_path):
    url = f"sqlite:///{tmp_path}/small.db"
    migrate(url)
    with closing(Database(url)) as database:

        @sa.event.listens_for(database.engine, "connect")
        def shrink_the_disk(connection, _record):
            page_bytes = connection.execute("PRAGMA page_size").fetchone()[0]
            connection.execute(f"PRAGMA max_page_count = {2 * CHUNK_BYTES // page_bytes}")

        with pytest.raises(StorageFullError, match="disk is full"):
            store(database, a=LARGE)
        assert counts(database) == [0, 0]
        assert list(read_chunks(database, store(database, a=b"fits"), "a")) == [b"fits"]
