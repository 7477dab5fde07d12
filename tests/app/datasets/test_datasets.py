import struct
from pathlib import Path

from sqlalchemy import make_url

from tests.app.servers import train
from tests.app.trainings import STUMPS, TEN_ROWS, answer_of, answering, every_item


def test_an_upload_is_profiled_listed_read_and_deleted(any_api, penguins):
    answer = any_api.post("/datasets", files={"file": ("penguins.csv", penguins.read_bytes())})
    dataset = answer.json()
    mass = next(column for column in dataset["columns"] if column["name"] == "body_mass_g")

    assert (answer.status_code, dataset["name"], dataset["n_rows"]) == (201, "penguins.csv", 344)
    assert (mass["type"], mass["missing"], mass["min"], mass["max"]) == ("numeric", 2, 2700, 6300)
    assert any_api.get(answer.headers["location"]).json() == dataset
    assert any_api.get("/datasets").json()["items"][0].items() <= dataset.items()

    assert any_api.delete(answer.headers["location"]).status_code == 204
    assert any_api.get(answer.headers["location"]).status_code == 404
    assert any_api.delete(answer.headers["location"]).status_code == 404


def test_any_text_is_stored_as_it_is(any_api):
    odd = "a\0'); --\\ <b>🌲"
    body = {"name": odd, "rows": [{odd: 1, "y": odd}, {odd: 2, "y": "b"}]}
    dataset = any_api.post("/datasets", json=body).raise_for_status().json()
    model = train(any_api, dataset=dataset["id"], target="y", **STUMPS)
    assert any_api.get(f"/datasets/{dataset['id']}").json()["name"] == odd
    assert (model["classes"][0], model["features"][0]["name"]) == (odd, odd)
    assert every_item(any_api, f"/models/{model['name']}/rounds")[0]["split"]["feature"] == odd


def test_a_table_of_several_chunks_comes_back_whole(any_api):
    n_rows = 400_000
    text = "x,half,id,y\n" + "".join(f"{x},{x / 2},{x},{x >= 399_990}\n" for x in range(n_rows))
    dataset = any_api.post("/datasets", content=text).json()
    model = train(any_api, dataset=dataset["id"], target="y", test_fraction=0, **STUMPS)
    assert dataset["size_bytes"] > 2**23
    assert [c["support"] for c in model["metrics"]["train"]["per_class"]] == [n_rows - 10, 10]
    any_api.delete(f"/datasets/{dataset['id']}").raise_for_status()


def test_a_table_sent_to_train_stays_as_long_as_a_model_has_it(any_api):
    first = train(any_api, **TEN_ROWS)
    path = f"/datasets/{first['dataset']}"
    second = train(any_api, dataset=first["dataset"], target="y", **STUMPS)
    assert any_api.get(path).json()["head"][:2] == [[0, 1], [1, 1]]

    any_api.delete(f"/models/{first['name']}:1").raise_for_status()
    assert any_api.get(path).json()["temporary"] is True
    any_api.delete(f"/models/{second['name']}:1").raise_for_status()
    assert any_api.get(path).status_code == 404


def test_an_uploaded_dataset_outlives_its_models(api):
    dataset = api.post("/datasets", json={"X": TEN_ROWS["X"], "y": TEN_ROWS["y"]}).json()
    model = train(api, dataset=dataset["id"], target="y", **STUMPS)
    api.delete(f"/models/{model['name']}:1").raise_for_status()
    assert api.get(f"/datasets/{dataset['id']}").json() == dataset


def test_deleting_a_dataset_takes_the_traces_and_leaves_the_model(any_api):
    model = train(any_api, **answering("a"))
    path = f"/models/{model['name']}"
    assert any_api.get(f"{path}/rounds/1").json()["trace"]

    any_api.delete(f"/datasets/{model['dataset']}").raise_for_status()
    assert any_api.get(f"{path}/rounds/1").json()["trace"] is None
    assert any_api.get(f"{path}/hardest").status_code == 404
    assert any_api.get(path).json() == model | {"dataset": None}
    assert answer_of(any_api, model["name"]) == "a"


def test_deleted_rows_are_in_no_file_and_no_log(server, api):
    secret, number = "Ada Lovelace, 12 St James's Square", 8_675_309.125
    rows = [{"who": secret, "x": x, "y": x > 5} for x in (1, 2, 3, 7, 8, 9, number)]
    model = train(api, rows=rows, target="y", ignore=["who"], **STUMPS)
    api.get(f"/datasets/{model['dataset']}").raise_for_status()
    database = Path(make_url(server.database_url).database)

    def found():
        everything = b"".join(file.read_bytes() for file in database.parent.iterdir())
        spellings = (secret.encode(), struct.pack("<d", number), str(number).encode())
        return [spelling in everything for spelling in spellings]

    assert found() == [True, True, True]
    api.delete(f"/datasets/{model['dataset']}").raise_for_status()
    assert found() == [False, False, False]
