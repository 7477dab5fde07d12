import csv

import numpy as np
import pytest

from tests.app.servers import PENGUINS, fresh_name, train

FIXED = {"algorithm": "samme", "max_depth": 2, "n_estimators": 12}


def get(api, model, route, **query):
    answer = api.get(f"/models/{model['name']}:{model['version']}/{route}", params=query)
    assert answer.status_code == 200, answer.text
    return answer.json() if "json" in answer.headers["content-type"] else answer.text


def post(api, path, **body):
    answer = api.post(path, json=body)
    assert answer.is_success, answer.text
    return answer.json()


def train_penguins(api, **options):
    query = {"name": fresh_name(), "target": "species", "wait": 120} | FIXED | options
    answer = api.post("/train", params=query, content=PENGUINS.read_bytes())
    assert answer.status_code == 201, answer.text
    return answer.json()["model"]


def noisy_rows(n_rows, n_classes, seed=0):
    """Rows whose `y` follows `a` and `b`; 0 classes give a quantity."""
    random = np.random.default_rng(seed)
    a, b, noise = random.normal(size=(3, n_rows)).round(2)
    y = (2 * a + b + 0.7 * random.normal(size=n_rows)).round(2)
    if n_classes:
        y = np.searchsorted(np.quantile(y, np.arange(1, n_classes) / n_classes), y)
    columns = (column.tolist() for column in (a, b, noise, y))
    return [
        dict(zip(("a", "b", "noise", "y"), row, strict=True)) for row in zip(*columns, strict=True)
    ]


def train_noisy(api, n_rows, n_classes, **options):
    task = "classification" if n_classes else "regression"
    fixed = FIXED | ({} if n_classes else {"algorithm": "r2"}) | options
    return train(api, rows=noisy_rows(n_rows, n_classes), target="y", task=task, **fixed)


@pytest.fixture(scope="session")
def penguin_rows():
    with PENGUINS.open() as file:
        return [{name: cell or None for name, cell in row.items()} for row in csv.DictReader(file)]


@pytest.fixture(scope="session")
def penguin_model(api):
    return train_penguins(api, max_depth=3)


VARIANTS = [
    *((name, n) for name in ("samme", "real", "gentle", "logit", "textbook") for n in (2, 3)),
    *((name, 0) for name in ("r2", "rt", "textbook")),
]


@pytest.fixture(scope="session", params=VARIANTS, ids=lambda variant: "{}-{}".format(*variant))
def variant(api, request):
    """A small model of each algorithm and task."""
    algorithm, n_classes = request.param
    rate = 1 if algorithm == "textbook" else 0.5
    options = {"n_estimators": 4, "max_depth": 3, "learning_rate": rate, "min_samples_leaf": 4}
    return train_noisy(api, 120, n_classes, algorithm=algorithm, **options)
