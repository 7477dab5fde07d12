import json
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import onnx
import pytest

from stumpwise import LocalModel
from stumpwise.app.tables import dates
from stumpwise.app.tables.schema import Column
from tests.app.exchange.bundles import (
    MIXED,
    NUMBERS,
    as_records,
    by_column,
    category_counts,
    random_bundle,
    run_onnx,
)
from tests.app.exchange.forests import SHAPES, random_rows

pytestmark = pytest.mark.filterwarnings("ignore:Unseen categories")

# One small set of categories is where ONNX Runtime's own rewriting goes wrong.
FEW = [Column(name="c", type="categorical", categories=list("uvwxyz"))]


def assert_same(bundle, records, columns=None):
    model = LocalModel(bundle)
    data = model.to_bytes("onnx")
    onnx.checker.check_model(data, full_check=True)
    predicted, *shares = run_onnx(data, columns or by_column(records))
    if bundle.model.combine == "mean":
        np.testing.assert_allclose(predicted, model.predict(records), rtol=0, atol=1e-14)
    else:
        assert json.dumps(predicted.tolist()) == json.dumps(model.predict(records).tolist())
    if bundle.schema.classes:
        np.testing.assert_allclose(shares[0], model.predict_proba(records), rtol=1e-12)
    return onnx.load_from_string(data)


def rows_for(bundle):
    return as_records(bundle.schema, random_rows(category_counts(bundle.schema), seed=2))


@pytest.mark.parametrize("columns", [NUMBERS, MIXED, FEW], ids=["numbers", "mixed", "few"])
@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_of_model_agrees_on_thresholds_gaps_and_categories(shape, columns):
    bundle = random_bundle(shape, columns, seed=1)
    proto = assert_same(bundle, rows_for(bundle))
    assert {node.domain for node in proto.graph.node} == {"", "ai.onnx.ml"}
    assert [node.op_type for node in proto.graph.node].count("TreeEnsemble") == 1


def test_sets_list_only_categories_that_exist():
    proto = onnx.load_from_string(LocalModel(random_bundle(columns=FEW)).to_bytes("onnx"))
    trees = next(node for node in proto.graph.node if node.op_type == "TreeEnsemble")
    members = next(each.t for each in trees.attribute if each.name == "membership_values")
    # Six categories, missing, a filler for empty sets, and the NaN that ends each.
    assert len(np.unique(onnx.numpy_helper.to_array(members))) <= 9


@pytest.mark.parametrize("shape", ["median", "votes"])
def test_exact_ties_fall_the_same_way(shape):
    bundle = random_bundle(shape)
    equal = replace(bundle.model, round_weight=np.full(bundle.model.n_rounds, 0.1))
    assert_same(replace(bundle, model=equal), rows_for(bundle))


@pytest.mark.parametrize("classes", [[False, True], [-1, 2**62], [0.5, 1.0], ["no", "sí"]])
def test_classes_keep_their_type(classes):
    bundle = random_bundle("two classes", classes=classes)
    assert_same(bundle, rows_for(bundle))


def test_columns_that_training_left_out_are_still_inputs():
    bundle = random_bundle(columns=NUMBERS, inputs=["id", "a", "constant", "b"])
    proto = assert_same(bundle, [row | {"id": 1, "constant": 2} for row in rows_for(bundle)])
    assert [d.dim_value for d in proto.graph.input[0].type.tensor_type.shape.dim] == [0, 4]

    names = ["predictions", "", "/0", *(column.name for column in MIXED)]
    bundle = random_bundle(inputs=names)
    proto = assert_same(bundle, [dict.fromkeys(names, "x") | row for row in rows_for(bundle)])
    assert [each.name for each in proto.graph.input] == [name or "_" for name in names]


@pytest.mark.parametrize("flag", [False, True])
def test_codes_booleans_unseen_categories_and_markers(flag):
    columns = [NUMBERS[0], Column(name="code", type="categorical", categories=["0", "2.5", "7"])]
    columns += [Column(name="flag", type="boolean", categories=["false", "true"])] * flag
    bundle = random_bundle(columns=columns, na_values=["-200", "?"])
    records = [
        {"a": a, "code": code, "flag": truth}
        for a in (-200, -199, None, 1)
        for code in (0, -0.0, 2.5, 7.0, 8, -200, None)
        for truth in (True, False, "TRUE", 0, "maybe", None)
    ]
    assert_same(bundle, records)


def test_dates_are_seconds_and_give_the_same_parts():
    parts = ["date", "month", "day", "weekday", "hour"]
    columns = [
        Column(name="sold", type="date", parts=parts),
        Column(name="at", type="time", parts=["hour"]),
    ]
    random = np.random.default_rng(0)
    edges = np.array([0, -1, 951782399, 951782400, 951868800, 4107542399, 4107542400])
    seconds = np.append(random.integers(-2e10, 5e10, 600), edges).astype(float)
    thresholds = [dates.part_of(seconds, part) for part in [*parts, "hour"]]
    bundle = random_bundle("mean", columns, thresholds=thresholds)

    moments = [datetime.fromtimestamp(second + 0.75, UTC) for second in seconds]
    records = [{"sold": each.isoformat(), "at": each.time().isoformat()} for each in moments]
    numbers = {"sold": [*(seconds + 0.75), None], "at": [*(seconds % dates.DAY + 0.75), None]}
    assert_same(bundle, [*records, {"sold": None, "at": None}], numbers)
