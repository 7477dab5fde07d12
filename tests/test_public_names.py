import subprocess
import sys

import pytest

import stumpwise
import stumpwise.sklearn

SERVER = {"fastapi", "starlette", "uvicorn", "sqlalchemy", "dbos"}


def test_the_public_names():
    errors = {"DamagedModel", "Data", "Job", "Option", "Response", "Stumpwise", "Unreachable"}
    assert set(stumpwise.__all__) == {
        "Client",
        "LocalModel",
        "load",
        *(f"{e}Error" for e in errors),
    }
    for name in stumpwise.__all__:
        assert getattr(stumpwise, name).__name__ == name
        assert not name.endswith("Error") or issubclass(
            getattr(stumpwise, name), stumpwise.StumpwiseError
        )
    assert stumpwise.sklearn.__all__ == ["AdaBoostClassifier", "AdaBoostRegressor"]
    assert stumpwise.__version__[0].isdigit()
    assert not hasattr(stumpwise, "Clint")


@pytest.mark.parametrize(
    ("code", "needless"),
    [
        ("from stumpwise import Client; Client().close()", SERVER | {"numba", "numpy", "polars"}),
        ("from stumpwise import load", SERVER | {"httpx", "onnx", "sklearn"}),
        ("import stumpwise.sklearn", SERVER | {"httpx", "onnx"}),
        ("import stumpwise.app.cli.main", SERVER | {"numba", "numpy", "httpx", "pydantic", "rich"}),
    ],
)
def test_each_way_in_imports_only_what_it_needs(code, needless):
    program = [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"]
    loaded = subprocess.run(program, capture_output=True, text=True, check=True).stdout.split()
    assert "stumpwise" in loaded
    assert not needless.intersection(loaded)
