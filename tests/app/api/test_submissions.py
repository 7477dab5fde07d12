import gzip
import json

import pytest

from tests.app.api.conftest import ONE_ROW
from tests.app.prediction.test_predict import FORM, refusal

GZIP = {"Content-Encoding": "gzip"}


@pytest.fixture(scope="module")
def client(guarded):
    return guarded.client()


def in_chunks(data):
    """Sent without a Content-Length."""
    return (data[start : start + 50_000] for start in range(0, len(data), 50_000))


@pytest.mark.parametrize("path", ["/predict?model=m", "/train", "/datasets", "/models/m/evaluate"])
def test_bytes_are_limited_however_they_come(client, path):
    file, document = b"x0\n" + b"1\n" * 1_600_000, b'{"rows": [' + b"[1]," * 600_000 + b"[1]]}"
    for body, setting in ((file, "STUMPWISE_MAX_BYTES"), (document, "STUMPWISE_MAX_JSON_BYTES")):
        assert setting in refusal(client.post(path, content=body), 413)
        assert setting in refusal(client.post(path, content=in_chunks(body)), 413)
        assert setting in refusal(client.post(path, content=gzip.compress(body), headers=GZIP), 413)
    assert "MAX_BYTES" in refusal(client.post(path, files={"file": file}), 413)


@pytest.mark.parametrize("depth", [8, 600_000])
def test_depth_is_limited(client, depth):
    body = '{"model": "m", "rows": ' + "[" * depth + "]" * depth + "}"
    assert "8 deep" in refusal(client.post("/predict", content=body), 413)


def test_the_answer_is_limited(client):
    assert client.post("/predict", json={"model": "m", "rows": [[1]] * 49}).status_code == 200
    assert "batches" in refusal(client.post("/predict?model=m", content="x0\n" + "1\n" * 50), 413)


def test_a_compressed_body_is_read_whole(client):
    body = json.dumps(ONE_ROW).encode().replace(b" ", b" " * 500_000)
    answer = client.post("/predict", content=gzip.compress(body), headers=GZIP)
    assert answer.json()["predictions"] == [0]


@pytest.mark.parametrize(
    ("sent", "word"),
    [
        ({"content": b""}, "no rows"),
        ({"content": b'{"rows": [[1]'}, "not valid JSON"),
        ({"content": b'{"rows": "\xff"}'}, "not valid JSON"),
        ({"content": b"7", "headers": {"Content-Type": "application/json"}}, "JSON object"),
        ({"content": b"x0,b1,2", "headers": {"Content-Type": FORM}}, "--data-binary"),
        ({"json": {"rows": [[1]], "X": [[1]]}}, "both"),
        ({"json": {"rows": [[1]], "y": [1]}}, "go with X"),
        ({"json": {"rows": [[1]], "model": "other"}}, "twice"),
        ({"files": {"data": b"x0\n1\n"}}, "named 'file'"),
        ({"files": {"file": (None, "rows.csv")}}, "file=@"),
        ({"files": [("file", b"x0\n1\n")] * 2}, "Too many files"),
        ({"content": b"x", "headers": {"Content-Type": "multipart/form-data"}}, "boundary"),
        ({"content": b"plain", "headers": GZIP}, "not compressed"),
        ({"content": gzip.compress(b"x0\n1\n", mtime=0)[:-4], "headers": GZIP}, "cut short"),
        ({"content": gzip.compress(b"x0\n1\n", mtime=0) * 2, "headers": GZIP}, "More follows"),
        ({"content": b"x", "headers": {"Content-Encoding": "br"}}, "gzip"),
    ],
)
def test_a_malformed_request_says_what_is_wrong(client, sent, word):
    assert word in refusal(client.post("/predict?model=m", **sent))


def test_a_form_that_is_cut_short_is_not_taken_for_the_whole(client):
    request = client.build_request("POST", "/predict?model=m", files={"file": b"x0\n1\n2\n3\n"})
    body = request.read()
    headers = {"Content-Type": request.headers["Content-Type"]}
    answer = client.post("/predict?model=m", content=body[: body.index(b"3\n")], headers=headers)
    assert "cut short" in refusal(answer)
