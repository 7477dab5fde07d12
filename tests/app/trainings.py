"""Training requests whose results are known beforehand."""

import random

from tests.app.servers import fresh_name, wait_for

STUMPS = {"algorithm": "samme", "max_depth": 1, "n_estimators": 3}
# The worked example of SAMME: thresholds 2.5, 8.5 and 5.5.
TEN_ROWS = {"X": [[x] for x in range(10)], "y": [1, 1, 1, 0, 0, 0, 1, 1, 1, 0], **STUMPS}


def answering(label):
    """Data on which a model answers `label` for the row [0], which tells it from all others."""
    return {"X": [[0], [1], [2], [3]], "y": [label, label, "other", "other"], **STUMPS}


def answer_of(api, ref):
    """What the model says of the row [0], or the status if there is no answer."""
    answer = api.post("/predict", json={"model": ref, "rows": [[0]]})
    return answer.json()["predictions"][0] if answer.is_success else answer.status_code


def noise(n_rows, n_features=4, seed=0):
    chance = random.Random(seed)
    X = [[round(chance.random(), 4) for _ in range(n_features)] for _ in range(n_rows)]
    return {"X": X, "y": ["yes" if row[0] + chance.random() > 1 else "no" for row in X]}


def endless(**options):
    """A request that trains for far longer than any test waits."""
    slowly = {"algorithm": "logit", "max_depth": 4, "n_estimators": 100_000, "learning_rate": 0.001}
    return noise(20_000) | slowly | options


def submit(api, body, **request):
    answer = api.post("/train", json={"name": fresh_name(), "wait": 0} | body, **request)
    assert answer.status_code == 202, answer.text
    return answer.json()


def job_when(api, job, condition):
    """The job, once `condition` holds of it or it has that status."""

    def reached():
        now = api.get(f"/jobs/{job['id']}").json()
        return (condition(now) if callable(condition) else now["status"] == condition) and now

    return wait_for(reached, 90)


def is_fitting(job):
    return job["progress"]["done"] > 0


def every_item(api, path, **params):
    items, cursor = [], {}
    while True:
        page = api.get(path, params=params | cursor).raise_for_status().json()
        items += page["items"]
        if page["next"] is None:
            return items
        cursor = {"cursor": page["next"]}
