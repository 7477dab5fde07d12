import pytest

from tests.app.servers import fresh_name, train

SMALL = {"algorithm": "samme", "max_depth": 2, "n_estimators": 12, "test_fraction": 0}
ROWS = [[a, b, "sí" if a + b > 9 else "no"] for a in range(10) for b in range(10)]


@pytest.fixture(scope="session")
def ab(api):
    """The name of a model with the features a and b, and the classes "no" and "sí"."""
    return train(api, columns=["a", "b", "y"], rows=ROWS, target="y", **SMALL)["name"]


@pytest.fixture(scope="session")
def quantity(api):
    rows = [[a, b, a + b / 7] for a, b, _ in ROWS]
    options = SMALL | {"algorithm": "r2", "max_depth": 4}
    return train(api, columns=["a", "b", "y"], rows=rows, target="y", **options)["name"]


@pytest.fixture(scope="session")
def birds(api, penguins):
    """The name of a model of the penguins' species."""
    options = SMALL | {"target": "species", "name": fresh_name(), "wait": 120}
    answer = api.post("/train", params=options, content=penguins.read_bytes())
    assert answer.status_code == 201, answer.text
    return options["name"]
