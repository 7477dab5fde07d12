"""How long a warm POST /train of ten rows takes, from the request to the model."""

import time
from statistics import median

from benchmarks.harness import Result, report
from benchmarks.servers import stumpwise_server

_RUNS = 20
# With the defaults, and as a further version of a name, which waits for the leases to run out.
_REQUEST = {"name": "ten", "X": [[x] for x in range(10)], "y": [1, 1, 1, 0, 0, 0, 1, 1, 1, 0]}


def run() -> list[Result]:
    times = []
    with stumpwise_server() as server:
        server.client.post("/train", json=_REQUEST | {"wait": 300}).raise_for_status()
        for _ in range(_RUNS):
            start = time.perf_counter()
            server.client.post("/train", json=_REQUEST).raise_for_status()
            times.append(time.perf_counter() - start)
    note = f"median of {_RUNS}; slowest {max(times) * 1000:.0f} ms"
    return [Result("`POST /train`, ten rows, warm", median(times), "bound", 0.2, 1, note)]


if __name__ == "__main__":
    report(run())
