from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.app.servers import fresh_name, train
from tests.app.trainings import answer_of, answering, every_item


def versions(api, labels):
    name = fresh_name()
    for label in labels:
        train(api, **answering(label), name=name)
    return name


def point(api, name, alias, version):
    return api.put(f"/models/{name}/aliases/{alias}", json={"version": version})


def test_versions_count_from_1_and_are_never_used_again(any_api):
    name = versions(any_api, "abc")
    assert [answer_of(any_api, name + tail) for tail in ("", ":1", ":2", ":4")] == [*"cab", 404]

    assert any_api.delete(f"/models/{name}:3").status_code == 204
    assert [answer_of(any_api, name + tail) for tail in ("", ":3")] == ["b", 404]
    assert train(any_api, **answering("d"), name=name)["version"] == 4
    assert [m["version"] for m in every_item(any_api, "/models", name=name, limit=2)] == [4, 2, 1]
    assert [m["version"] for m in every_item(any_api, "/models", name=name, latest=True)] == [4]

    assert any_api.delete(f"/models/{name}", params={"all": True}).status_code == 204
    assert [answer_of(any_api, name + tail) for tail in ("", ":1")] == [404, 404]
    assert train(any_api, **answering("e"), name=name)["version"] == 5
    assert answer_of(any_api, name) == "e"


def test_trainings_at_once_under_one_name_get_distinct_versions(any_api):
    name = fresh_name()
    with ThreadPoolExecutor(5) as pool:
        models = list(pool.map(lambda x: train(any_api, **answering(x), name=name), "abcde"))
    assert sorted(model["version"] for model in models) == [1, 2, 3, 4, 5]
    assert [answer_of(any_api, f"{name}:{model['version']}") for model in models] == [*"abcde"]


def test_an_alias_promotes_rolls_back_and_guards_its_version(any_api):
    name = versions(any_api, "ab")
    assert answer_of(any_api, f"{name}@live") == 404
    assert point(any_api, name, "live", 3).status_code == 404
    for version, previous, label in [(1, None, "a"), (2, 1, "b"), (1, 2, "a")]:
        assert point(any_api, name, "live", version).json()["previous_version"] == previous
        assert answer_of(any_api, f"{name}@live") == label
    assert any_api.get(f"/models/{name}@live").json()["aliases"] == ["live"]

    for target in (f"{name}:1", f"{name}?all=true"):
        refusal = any_api.delete(f"/models/{target}")
        assert (refusal.status_code, f"{name}@live" in refusal.text) == (409, True)
    assert any_api.delete(f"/models/{name}/aliases/live").status_code == 204
    assert answer_of(any_api, f"{name}@live") == 404
    assert any_api.delete(f"/models/{name}:1").status_code == 204

    point(any_api, name, "live", 2).raise_for_status()
    assert any_api.delete(f"/models/{name}:2?force=true").status_code == 204
    assert answer_of(any_api, f"{name}@live") == 404


@pytest.mark.parametrize("tail", ["", "@live", ":1?all=true", "@live?all=true"])
def test_a_delete_must_say_exactly_what_it_means(api, tail):
    name = versions(api, "a")
    point(api, name, "live", 1).raise_for_status()
    assert api.delete(f"/models/{name}{tail}").status_code == 422
    assert answer_of(api, f"{name}@live") == "a"


def test_a_misspelt_name_gets_the_nearest(api):
    name = versions(api, "a")
    assert f"Did you mean '{name}'?" in api.get(f"/models/{name}x").json()["detail"]


def test_evaluations_are_kept_with_the_metrics(any_api):
    name = versions(any_api, "a")
    for labels in (["a", "other"], ["a", "a"]):
        body = {"X": [[0], [3]], "y": labels}
        any_api.post(f"/models/{name}/evaluate", json=body).raise_for_status()
    latest = any_api.get(f"/models/{name}/metrics").json()["evaluations"]
    assert [evaluation["metrics"]["accuracy"] for evaluation in latest] == [0.5, 1]
    assert every_item(any_api, f"/models/{name}/evaluations", limit=1) == latest
