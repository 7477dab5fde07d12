import io
import json
import pickle
import tracemalloc
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import stumpwise
from stumpwise import DamagedModelError
from stumpwise.app.exchange.model_file import pack, unpack
from stumpwise.app.exchange.soundness import check_model
from stumpwise.app.registry.rounds import describe_rounds
from stumpwise.core.model import LEAF, NODE_ARRAYS, NUMERIC, Forest, Model
from stumpwise.core.options import MAX_DEPTH
from stumpwise.core.scoring.predictor import Predictor
from tests.app.exchange.bundles import as_records, category_counts, opened, random_bundle, saved
from tests.app.exchange.forests import SHAPES, random_rows

FIXTURES = Path(__file__).with_name("fixtures")
quick = settings(max_examples=300, derandomize=True, deadline=None, database=None)


@pytest.fixture(scope="module")
def files():
    return {shape: pack(random_bundle(shape)) for shape in SHAPES}


@pytest.fixture
def arrays(files):
    return opened(files["votes"])


@pytest.mark.parametrize("shape", SHAPES)
def test_a_model_comes_back_as_it_went(shape):
    bundle = random_bundle(shape)
    back = unpack(pack(bundle))

    for name in (*NODE_ARRAYS, "tree_start", "category_sets"):
        array = getattr(back.model.forest, name)
        np.testing.assert_array_equal(array, getattr(bundle.model.forest, name), strict=True)
        assert not array.flags.writeable  # it was not copied
    X = random_rows(category_counts(bundle.schema), seed=1)
    assert (Predictor(back.model).outputs(X) == Predictor(bundle.model).outputs(X)).all()
    assert back.schema.model_dump() == bundle.schema.model_dump()
    assert back.card == bundle.card
    assert describe_rounds(back) == describe_rounds(bundle)
    assert pack(back) == pack(bundle)


def test_a_file_of_version_1_always_loads():
    """Never write these two files again: they stand for every file that users hold."""
    expected = json.loads((FIXTURES / "version-1.json").read_text())
    model = stumpwise.load(FIXTURES / "version-1.stumpwise")

    assert model.predict(expected["rows"]).tolist() == expected["predictions"]
    shares = model.predict_proba(expected["rows"])
    np.testing.assert_allclose(shares, expected["probabilities"], rtol=1e-12)


def test_a_file_says_nothing_of_the_server_that_held_it():
    bundle = random_bundle()
    card = bundle.card.model_copy(
        update={"dataset": "d-secret", "job": "j-secret", "aliases": ["x"]}
    )
    assert pack(replace(bundle, card=card)) == pack(bundle)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_a_file_that_numpy_rewrote_still_loads(files, arrays, save):
    assert pack(unpack(saved(arrays, save))) == files["votes"]


def test_a_later_format_asks_for_an_upgrade(arrays):
    arrays["metadata"] = {"format": "stumpwise", "format_version": 2}
    with pytest.raises(DamagedModelError, match=r"version 2.*Upgrade"):
        unpack(saved(arrays))


@pytest.mark.parametrize("data", [b"", b"a,b\n1,2\n", pickle.dumps({"a": 1})])
def test_other_files_are_told_apart(data):
    with pytest.raises(DamagedModelError, match="not a Stumpwise model"):
        unpack(data)


def test_pickled_arrays_are_never_opened(arrays, tmp_path):
    class Marker:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    with pytest.raises(DamagedModelError, match="value is not"):
        unpack(saved(arrays | {"value": np.array([[Marker()]])}))
    assert not (tmp_path / "ran").exists()


def peak_bytes_to_refuse(data, reason):
    tracemalloc.start()
    try:
        with pytest.raises(DamagedModelError, match=reason):
            unpack(data)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_decompression_is_bounded(arrays):
    data = saved(arrays | {"threshold": np.zeros(4_000_000)}, np.savez_compressed)
    assert peak_bytes_to_refuse(data, "claim to unpack") < 1e6

    # The directory now understates what the stream holds.
    entry = data.rindex(b"threshold.npy") - 46
    lying = data[: entry + 24] + (1000).to_bytes(4, "little") + data[entry + 28 :]
    assert peak_bytes_to_refuse(lying, "damaged") < 1e6


def test_a_header_cannot_claim_memory(files):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(files["votes"])) as old, zipfile.ZipFile(file, "w") as new:
        for name in old.namelist():
            with new.open(name, "w") as member:
                if name == "gain.npy":
                    header = {"descr": "<f4", "fortran_order": False, "shape": (2**32,)}
                    np.lib.format.write_array_header_1_0(member, header)
                else:
                    member.write(old.read(name))
    assert peak_bytes_to_refuse(file.getvalue(), "shape of gain") < 1e6


def test_a_directory_of_countless_entries_is_not_read():
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for number in range(5_000):
            archive.writestr(str(number), "")
    assert peak_bytes_to_refuse(file.getvalue(), "directory") < 1e5


def one_tree(left):
    left, n = np.array(left, np.int32), len(left)
    cover = np.ones(n, np.int32)
    for node in np.flatnonzero(left > 0)[::-1]:
        cover[node] = cover[left[node] : left[node] + 2].sum()
    forest = Forest(
        tree_start=np.array([0, n]),
        feature=np.where(left == LEAF, LEAF, 0).astype(np.int32),
        threshold=np.zeros(n),
        left=left,
        missing_left=np.zeros(n, bool),
        category_set=np.full(n, NUMERIC, np.int32),
        category_sets=np.zeros((0, 4), np.uint64),
        cover=cover.clip(1),
        gain=np.zeros(n, np.float32),
        column=np.zeros(n, np.int32),
        value=np.zeros((n, 1)),
    )
    return Model(forest, np.ones(1), 1, "mean", 0, np.zeros(1, bool))


def chain(depth):
    return one_tree([n for level in range(depth) for n in (2 * level + 1, LEAF)] + [LEAF])


def test_depth_is_limited():
    check_model(chain(MAX_DEPTH))
    with pytest.raises(DamagedModelError, match="levels deep"):
        check_model(chain(MAX_DEPTH + 1))


@pytest.mark.parametrize(
    ("left", "fault"),
    [
        ([0, LEAF, LEAF], "out of place"),  # its own child
        ([2, LEAF, LEAF], "out of place"),  # the right child is past the end
        ([1, 3, 3, LEAF, LEAF, LEAF, LEAF], "two parents"),
        ([1, 2, LEAF, LEAF, LEAF], "two parents"),
        ([1, LEAF, LEAF, LEAF], "no parent"),
    ],
)
def test_only_real_trees_pass(left, fault):
    with pytest.raises(DamagedModelError, match=fault):
        check_model(one_tree(left))


@pytest.mark.parametrize(
    ("name", "value", "fault"),
    [
        ("feature", 4, "feature is out"),
        ("feature", -2, "feature is out"),
        ("column", 4, "column is out"),
        ("category_set", 10**6, "category_set is out"),
        ("cover", 0, "cover is out"),
        ("cover", 10**6, "not the sum"),
        ("tree_start", 1, "tree_start"),
        ("value", np.nan, "not finite"),
        ("value", 1e308, "overflow"),
        ("round_weight", 0, "weight"),
        ("errors", np.inf, "errors is not finite"),
    ],
)
def test_each_value_is_checked(arrays, name, value, fault):
    arrays[name][0] = value
    with pytest.raises(DamagedModelError, match=fault):
        unpack(saved(arrays))


def test_an_unsound_model_is_not_written():
    bundle = random_bundle()
    with pytest.raises(DamagedModelError, match="schema does not match"):
        pack(replace(bundle, schema=random_bundle("two classes").schema))


@quick
@given(st.data())
def test_damaged_bytes_are_refused_or_change_nothing(files, data):
    intact = files["votes"]
    # Most of the file is covered by checksums, so aim at its directory as often as not.
    at = data.draw(
        st.integers(0, len(intact) - 1) | st.integers(len(intact) - 1200, len(intact) - 1)
    )
    cut = data.draw(st.sampled_from([1, 1, 1, 2, 4, 0, len(intact)]))
    put = data.draw(st.binary(min_size=min(cut, 4), max_size=min(cut, 4)) | st.binary(max_size=8))
    try:
        bundle = unpack(intact[:at] + put + intact[at + cut :])
    except DamagedModelError:
        return
    assert pack(bundle) == intact


def use_in_every_way(data):
    """A file is either refused in a few words, or gives finite answers."""
    try:
        model = stumpwise.load(data)
    except DamagedModelError as error:
        message = str(error)
    else:
        bundle, message = model.bundle, ""
        rows = as_records(
            bundle.schema, random_rows(category_counts(bundle.schema), seed=0, n_rows=5)
        )
        X = random_rows(category_counts(bundle.schema), seed=0, n_rows=300)
        assert np.isfinite(model.predictor.outputs(X)).all()
        assert np.isfinite(model.predictor.staged_scores(X[:5])).all()
        json.dumps([model.explain(rows), describe_rounds(bundle)], allow_nan=False)
        assert model.to_bytes("onnx")
    assert len(message) < 500


@quick
@given(st.data())
def test_forged_arrays_are_refused_or_safe(files, data):
    arrays = opened(files[data.draw(st.sampled_from(sorted(files)))])
    name = data.draw(st.sampled_from(sorted(arrays.keys() - {"metadata"})))
    array = arrays[name]
    change = data.draw(st.sampled_from(["cell", "cell", "cell", "all", "shape", "type", "absent"]))
    if change in ("cell", "all"):
        if array.dtype.kind == "f":
            values = st.floats(width=8 * array.itemsize) | st.sampled_from([0, -1, 1e38])
        elif array.dtype.kind == "b":
            array, values = array.view(np.uint8), st.integers(0, 3)
        else:
            limits = np.iinfo(array.dtype)
            values = st.integers(max(limits.min, -2), 40) | st.integers(limits.min, limits.max)
        at = data.draw(st.integers(0, array.size - 1)) if change == "cell" else slice(None)
        array.reshape(-1)[at] = data.draw(values)
    elif change == "shape":
        shapes = [array[:-1], array[:0], array[..., :1], array.repeat(2, -1), array[None], array.T]
        arrays[name] = shapes[data.draw(st.integers(0, len(shapes) - 1))]
    elif change == "type":
        arrays[name] = np.zeros_like(array, data.draw(st.sampled_from([">i4", "i2", "f8", "U1"])))
    else:
        del arrays[name]
    use_in_every_way(saved(arrays))


_SCALARS = st.sampled_from(
    [None, True, -1, 0, 1, 2, 3, 2**70, 1e308, 1e-320, np.nan, "", "sum", "a"]
)


@quick
@given(st.data())
def test_forged_metadata_is_refused_or_safe(files, data):
    arrays = opened(files[data.draw(st.sampled_from(sorted(files)))])
    holder, key = arrays["metadata"], data.draw(st.sampled_from(sorted(arrays["metadata"])))
    while (
        isinstance(inner := holder[key], dict | list) and inner and data.draw(st.integers(0, 5)) < 5
    ):
        keys = sorted(inner) if isinstance(inner, dict) else range(len(inner))
        holder, key = inner, data.draw(st.sampled_from(keys))
    if data.draw(st.integers(0, 4)) == 4:
        del holder[key]
    else:
        holder[key] = data.draw(_SCALARS | st.lists(_SCALARS, max_size=2))
    use_in_every_way(saved(arrays))
