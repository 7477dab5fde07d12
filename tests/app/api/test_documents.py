import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stumpwise.app.api import documents
from stumpwise.app.errors import TooLargeError
from stumpwise.app.tables import nesting
from stumpwise.core.errors import DataError

AWKWARD = st.text('[]{}",\\ é')
VALUES = st.recursive(
    st.none() | st.integers(-9, 9) | AWKWARD,
    lambda inner: st.lists(inner, max_size=5) | st.dictionaries(AWKWARD, inner, max_size=3),
    max_leaves=20,
)
BODIES = st.dictionaries(AWKWARD, VALUES, max_size=4)
seeded = settings(derandomize=True, deadline=None, max_examples=150)


@pytest.fixture(scope="module", autouse=True)
def _tiny_pieces():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(documents, "INLINE_BYTES", 0)
        patch.setattr(nesting, "_PIECE_BYTES", 7)
        yield


def depth_of(value):
    if not isinstance(value, list | dict):
        return 0
    return 1 + max(map(depth_of, value.values() if isinstance(value, dict) else value), default=0)


@seeded
@given(BODIES, st.sampled_from([None, 1]))
def test_pieces_make_up_the_whole(body, indent):
    assert documents._parse_in_pieces(json.dumps(body, indent=indent).encode(), 99) == body


@seeded
@given(BODIES)
def test_the_limit_of_depth_is_exact(body):
    text = json.dumps(body).encode()
    assert documents.parse_document(text, depth_of(body)) == body
    with pytest.raises(TooLargeError):
        documents.parse_document(text, depth_of(body) - 1)


def test_any_one_slip_is_judged_as_the_standard_parser_would():
    text = '{"rows": [[1, "a]"], [2, "b"], {"k": [3]}, 4], "y": [5, 6], "z": {"n": []}}'
    for position in range(len(text)):
        for slip in ("", ",", "]", "}", "[", '"'):
            damaged = text[:position] + slip + text[position + 1 :]
            try:
                expected = json.loads(damaged)
            except ValueError:
                with pytest.raises(DataError):
                    documents.parse_document(damaged.encode(), 9)
            else:
                assert documents.parse_document(damaged.encode(), 9) == expected
