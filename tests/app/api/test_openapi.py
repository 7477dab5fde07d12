"""The OpenAPI document tells the truth."""

import re

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from stumpwise.app.api.factory import create_api
from stumpwise.app.api.openapi import EXAMPLE_MODEL
from tests.app.servers import Server

DOCUMENT = create_api().openapi()
OPERATIONS = {
    operation["operationId"]: (method.upper(), path, operation)
    for path, methods in DOCUMENT["paths"].items()
    for method, operation in methods.items()
}
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """A server that may be filled with anything, with the model that the first example makes."""
    folder = tmp_path_factory.mktemp("fuzzed")
    server = Server(folder=folder, database_url=f"sqlite:///{folder / 'stumpwise.db'}")
    try:
        client = server.wait_until_ready().client()
        client.post("/train", json=example_of("train_model")).raise_for_status()
        yield server
    finally:
        server.kill()
    assert '"level":"error"' not in server.log()
    assert "compiled after start-up" not in server.log()


@pytest.fixture(scope="module")
def schema(own):
    return schemathesis.openapi.from_url(f"{own.url}/openapi.json")


def example_of(name):
    content = OPERATIONS[name][2].get("requestBody", {}).get("content", {})
    return content.get("application/json", {}).get("example")


def path_examples(name):
    parameters = OPERATIONS[name][2].get("parameters", ())
    return {each["name"]: each.get("example") for each in parameters if each["in"] == "path"}


def test_the_document_is_valid_and_its_operation_ids_are_clean(schema):
    schema.validate()
    assert len(OPERATIONS) == sum(map(len, DOCUMENT["paths"].values()))
    assert all(re.fullmatch(r"[a-z][a-z0-9]*(_[a-z]+)*", name) for name in OPERATIONS)
    referred = set(re.findall(r"#/components/schemas/([\w-]+)", str(DOCUMENT)))
    assert referred == DOCUMENT["components"]["schemas"].keys()


@pytest.mark.parametrize(
    "name",
    [
        name
        for name, (_, _, operation) in OPERATIONS.items()
        if "application/json" in operation.get("requestBody", {}).get("content", {})
    ],
)
def test_an_example_runs_as_it_stands(schema, name):
    method, path, _ = OPERATIONS[name]
    assert example_of(name) is not None
    case = schema[path][method].Case(
        path_parameters=path_examples(name), body=example_of(name), media_type="application/json"
    )
    answer = case.call_and_validate(checks=CHECKS)
    assert answer.status_code in (200, 201), answer.text


@pytest.mark.parametrize("name", sorted(OPERATIONS, key=lambda name: name.startswith("delete")))
def test_no_request_gets_a_500_or_an_undocumented_answer(schema, name):
    method, path, _ = OPERATIONS[name]
    operation = schema[path][method]

    @settings(
        max_examples=12,
        derandomize=True,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(
        st.one_of(operation.as_strategy(generation_mode=mode) for mode in GenerationMode),
        st.booleans(),
    )
    def check(case, of_a_real_model):
        if of_a_real_model:
            real = {key: value for key, value in path_examples(name).items() if value}
            case.path_parameters = (case.path_parameters or {}) | real
            if isinstance(case.body, dict) and "model" in case.body:
                case.body["model"], case.query = EXAMPLE_MODEL, {}
        case.call_and_validate(checks=CHECKS)

    check()
