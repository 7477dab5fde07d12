import pytest

from tests.app.servers import Server, train

KEYS = {
    "api_key": "the-full-key",
    "predict_key": "the-predict-key",
    "metrics_key": "the-metrics-key",
}
LIMITS = {"max_bytes": "3MB", "max_json_bytes": "2MB", "max_json_depth": 8, "max_probabilities": 99}
ONE_ROW = {"model": "m", "rows": [[1]]}


@pytest.fixture(scope="package")
def guarded(tmp_path_factory):
    """A server with keys, low limits, two API processes and a model `m` of one feature."""
    folder = tmp_path_factory.mktemp("guarded")
    url = f"sqlite:///{folder / 'stumpwise.db'}"
    server = Server("--workers", 2, folder=folder, database_url=url, **KEYS, **LIMITS)
    try:
        client = server.wait_until_ready().client()
        options = {"algorithm": "samme", "max_depth": 1, "n_estimators": 1}
        train(client, name="m", X=[[0], [1], [2], [3]], y=[0, 0, 1, 1], **options)
        yield server
    finally:
        server.kill()
