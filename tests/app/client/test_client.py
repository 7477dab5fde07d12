import io
import math
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

import stumpwise
from stumpwise import Client, DataError, JobError, OptionError, ResponseError
from stumpwise.app.client.options import PredictKeywords, TrainKeywords
from stumpwise.app.payloads.predictions import PredictOptions
from stumpwise.app.payloads.training import TrainOptions
from tests.app.servers import fresh_name

QUICK = {"algorithm": "samme", "max_depth": 2, "n_estimators": 10}


@pytest.fixture(scope="module")
def frame(penguins):
    return pd.read_csv(penguins)


@pytest.fixture(scope="module")
def card(client, penguins):
    return client.train(penguins, target="species", name=fresh_name(), **QUICK)


@pytest.fixture(scope="module")
def expected(client, card, penguins):
    return client.predict(card, penguins)


def forms_of(frame, path):
    return {
        "text path": (str(path), {}),
        "open file": (io.BytesIO(path.read_bytes()), {}),
        "text file": (io.StringIO(path.read_text()), {}),
        "pandas": (frame, {}),
        "nullable": (frame.convert_dtypes().astype({"island": "category"}), {}),
        "polars": (pl.read_csv(path, null_values=["NA"]), {}),
        "records": (frame.to_dict("records"), {}),
        "columns": (frame.to_dict("list"), {}),
        "lists": (frame.to_numpy().tolist(), {"columns": list(frame)}),
        "objects": (frame.to_numpy(), {"columns": list(frame)}),
    }


def test_every_form_of_rows_gives_the_same_model(client, frame, penguins, expected):
    for form, (rows, options) in forms_of(frame, penguins).items():
        card = client.train(rows, target="species", **QUICK, **options)
        assert client.predict(card, penguins).probabilities == expected.probabilities, form
    card = client.train(frame.drop(columns="species"), frame["species"], **QUICK)
    assert card.target == "species"
    assert client.predict(card, penguins).probabilities == expected.probabilities


@pytest.mark.parametrize("batch_size", [None, 100])
def test_every_form_of_rows_gives_the_same_answer(
    client, card, frame, penguins, expected, batch_size
):
    for form, (rows, options) in forms_of(frame, penguins).items():
        assert client.predict(card, rows, batch_size=batch_size, **options) == expected, form


def test_arrays_keep_every_bit(client, tmp_path):
    X = np.random.default_rng(0).normal(size=(60, 3)).astype(np.float32)
    y, weight = (X[:, 0] > 0).astype(int), np.arange(60.0)
    card = client.train(X, y, sample_weight=weight, class_weight={np.int64(1): 2}, **QUICK)
    assert (card.classes, card.n_rows, card.params["class_weight"]) == ([0, 1], 59, {"1": 2})

    model = stumpwise.load(client.export(card, tmp_path / "model"))
    threshold = np.float32(model.bundle.model.forest.threshold[0])
    X[:, 0] = np.nextafter(threshold, np.resize(np.float32([-1, 1, threshold, np.nan]), 60))
    assert client.predict(card, X).probabilities == model.predict_proba(X).tolist()
    assert client.predict(card, list(X)).probabilities == model.predict_proba(X).tolist()


def test_the_types_of_a_frame_are_kept(client):
    numbers = pd.Series(range(40))
    frame = pd.DataFrame(
        {
            "code": pd.Categorical(numbers % 5),
            "band": pd.cut(numbers, 3),
            "price": numbers.map(Decimal),
            "vector": [[1, 2]] * 40,
        }
    )
    for y in (
        pd.Categorical(numbers > 9),
        (numbers > 9).to_frame(),
        (numbers > 9).to_numpy()[:, None],
    ):
        with pytest.warns(UserWarning, match="Skipped the column .vector"):
            card = client.train(frame, y, **QUICK)
        assert [each.type for each in card.features] == ["categorical", "categorical", "numeric"]
        assert card.classes == [False, True]


def test_dates_mean_the_same_in_frames_and_records(client):
    moments = pd.Series(pd.date_range("2024-01-01", periods=60, freq="7h", tz="Asia/Tokyo"))
    frame = pd.DataFrame({"when": moments.mask(moments.index == 3), "y": moments.dt.hour > 12})
    card = client.train(frame, target="y", **QUICK)
    assert card.features[0].type == "date"
    assert client.predict(card, frame) == client.predict(card, frame.to_dict("records"))


def test_batches_join_up(client, card, frame):
    # Some batches have no record that names `sex`, and each has an unseen island.
    records = [{k: v for k, v in row.items() if v == v} for row in frame[:12].to_dict("records")]
    records = [row | {"id": i, "island": "Atlantis"} for i, row in enumerate(records)]
    whole = client.predict(card, records, explain=True, id_columns=["id"])
    assert client.predict(card, records, explain=True, id_columns=["id"], batch_size=2) == whole
    assert (whole.ids, len(whole.warnings)) == ({"id": list(range(12))}, 1)
    assert client.predict(card, records[0]).predictions == whole.predictions[:1]


def test_one_version_answers_every_batch(client, frame):
    name = fresh_name()
    client.train(frame, target="species", name=name, **QUICK)

    class Interrupted(list):
        def __getitem__(self, at):
            if at == slice(2, 4):
                client.train(frame, target="island", name=name, **QUICK)
            return super().__getitem__(at)

    answer = client.predict(name, Interrupted(frame[:4].to_dict("records")), batch_size=2)
    assert (answer.predictions, client.model(name).version) == (["Adelie"] * 4, 2)


@pytest.mark.parametrize(("cell", "kind"), [("heavy", ResponseError), (math.inf, DataError)])
def test_an_error_counts_rows_from_the_first_batch(client, card, frame, cell, kind):
    records = frame.to_dict("records")
    records[204]["body_mass_g"] = cell
    with pytest.raises(kind, match=r"^Row 205, column .body_mass_g"):
        client.predict(card, records, batch_size=100)


def test_errors_carry_the_servers_message(client, penguins):
    with pytest.raises(ResponseError, match="Did you mean 'max_depth'") as refusal:
        client.train(penguins, target="species", maxdepth=3)
    assert refusal.value.status == 422
    assert refusal.value.request_id
    with pytest.raises(ResponseError, match="no model 'absent'"):
        client.predict("absent", [[1]])
    with pytest.raises(JobError, match="depth") as failure:
        client.train([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0], **QUICK | {"max_depth": 1})
    assert failure.value.job.status == "failed"


@pytest.mark.parametrize("ref", ["", "..", "a/aliases/b"])
def test_a_name_cannot_reach_another_route(client, ref):
    with pytest.raises(OptionError):
        client.delete(ref)


def test_a_name_cannot_add_a_query(client, card):
    with pytest.raises(ResponseError, match="no model"):
        client.delete(f"{card.name}?all=true#")


def test_the_registry(client, frame, tmp_path, monkeypatch):
    name, dataset = fresh_name(), client.upload(frame)
    job = client.submit(
        dataset=dataset.id, target="sex", name=name, **QUICK | {"n_estimators": 120}
    )
    first = client.wait(job.id)
    monkeypatch.chdir(tmp_path)
    path = client.export(name)
    second = client.import_model(path)

    assert str(path) == f"{name}-v1.stumpwise"
    assert [card.version for card in client.models(name)] == [2, 1]
    assert [each.round for each in client.rounds(name)] == list(range(1, 121))
    assert job.id in [each.id for each in client.jobs("succeeded")]
    assert client.evaluate(second, frame).metrics == first.metrics.train
    client.set_alias(name, "live", 1)
    assert client.model(f"{name}@live").version == 1
    client.delete(second)
    assert client.model(name).version == 1


def test_a_failed_export_leaves_the_old_file(client, tmp_path):
    (tmp_path / "model").write_text("old")
    with pytest.raises(ResponseError):
        client.export("absent", tmp_path / "model")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_keys_small_limits_and_a_job_that_waits(
    start_server, client, card, frame, expected, capsys
):
    keys = {"api_key": "k" * 32, "predict_key": "p" * 32}
    server = start_server("--no-train", max_json_bytes=20_000, **keys)
    with Client(server.url) as stranger, pytest.raises(ResponseError, match="STUMPWISE_API_KEY"):
        stranger.model("any")
    with Client(server.url, keys["api_key"]) as owner, Client(server.url, "p" * 32) as user:
        assert keys["api_key"] not in repr(owner)
        owner.import_model(b"".join(client.download(card)))
        assert user.predict(card, frame.to_dict("records")) == expected

        job = owner.submit(frame, target="species")
        with pytest.raises(TimeoutError, match="queued"):
            owner.wait(job, timeout=0.3, progress=True)
        assert "Waiting for a worker" in capsys.readouterr().err
        owner.cancel(job.id)
        with pytest.raises(JobError, match="cancelled"):
            owner.wait(job)
        assert capsys.readouterr() == ("", "")


def test_the_keywords_are_the_servers_options():
    assert TrainKeywords.__optional_keys__ == TrainOptions.model_fields.keys() - {"wait"}
    assert PredictKeywords.__optional_keys__ == PredictOptions.model_fields.keys() - {"model"}
