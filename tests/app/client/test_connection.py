"""Retries, against a stand-in for a proxy that fails in a given way."""

import json
import pickle
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from stumpwise import Client, OptionError, ResponseError, UnreachableError

HANG_UP = None
ANSWER = {"model": "m", "version": 1, "predictions": [1]}


@pytest.fixture
def flaky():
    """Gives a client, the statuses to answer with, and the bodies that arrived."""
    statuses, bodies = [], []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(self.rfile.read(int(self.headers["Content-Length"])))
            if (status := statuses.pop(0)) is not HANG_UP:
                problem = {"title": "", "status": status, "detail": f"said {status}"}
                self.send_response(status)
                self.end_headers()
                body = json.dumps(ANSWER if status == 200 else problem)
                self.wfile.write(b"<html>" if status == 502 else body.encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        with Client(f"127.0.0.1:{server.server_port}", retries=2) as client:
            yield client, statuses, bodies
        server.shutdown()


def test_a_prediction_is_sent_again_whole(flaky, penguins):
    client, statuses, bodies = flaky
    statuses += [HANG_UP, 503, 200]
    assert client.predict("m", penguins).predictions == [1]
    assert [penguins.read_bytes() in body for body in bodies] == [True] * 3


@pytest.mark.parametrize(
    ("answers", "kind", "message"),
    [
        ([HANG_UP], UnreachableError, "may have acted"),
        ([503], ResponseError, "said 503"),
        ([502], ResponseError, "502 Bad Gateway, but not as Stumpwise does"),
        ([429, 429, 429], ResponseError, "said 429"),
        ([429, 422], ResponseError, "said 422"),
    ],
)
def test_training_is_sent_again_only_if_it_was_refused(flaky, penguins, answers, kind, message):
    client, statuses, bodies = flaky
    statuses += answers
    with pytest.raises(kind, match=message) as failure:
        client.train(penguins, target="species")
    assert len(bodies) == len(answers)
    assert str(pickle.loads(pickle.dumps(failure.value))) == str(failure.value)


def test_without_a_server_the_error_says_how_to_start_one():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        url = f"http://user:secret@127.0.0.1:{unheard.getsockname()[1]}"
        with Client(url, retries=0) as client, pytest.raises(UnreachableError) as failure:
            client.model("m")
    assert "`stumpwise serve`" in str(failure.value)
    assert "secret" not in str(failure.value)


@pytest.mark.parametrize("url", ["ftp://localhost", "http://", "http://localhost:port"])
def test_a_malformed_url_is_refused(url):
    with pytest.raises(OptionError, match="must look like"):
        Client(url)
