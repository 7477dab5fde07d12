from urllib.parse import parse_qsl

import pytest

from stumpwise.app.api.options import read_options
from stumpwise.app.payloads.training import TrainOptions
from stumpwise.core.errors import OptionError


def read(query, **values):
    return read_options(TrainOptions, values, parse_qsl(query, keep_blank_values=True))


@pytest.mark.parametrize(
    ("query", "values"),
    [
        ("n_estimators=5&learning_rate=.5", {"n_estimators": 5, "learning_rate": 0.5}),
        ("target=007&name=1", {"target": "007", "name": "1"}),
        ("target=true&calibrate=True", {"target": "true", "calibrate": True}),
        ("max_features=1", {"max_features": 1}),
        ("max_features=1.0", {"max_features": 1.0}),
        ("max_features=sqrt", {"max_features": "sqrt"}),
        ("ignore=1, b", {"ignore": ["1", "b"]}),
        ("ignore=a,b&ignore=c", {"ignore": ["a,b", "c"]}),
        ('ignore=["a,b"]', {"ignore": ["a,b"]}),
        ('class_weight={"no":2}', {"class_weight": {"no": 2}}),
        ("draws=[[0,1]]", {"draws": [[0, 1]]}),
        ("na_values=-200,?", {"na_values": [-200, "?"]}),
        ("target=y&target=y&name=", {"target": "y"}),
    ],
)
def test_text_means_what_json_would(query, values):
    assert read(query).model_dump_json() == read("", **values).model_dump_json()


@pytest.mark.parametrize(
    ("query", "values", "message"),
    [
        ("n_estimator=5", {}, "Unknown option 'n_estimator'. Did you mean 'n_estimators'?"),
        ("", {"Target": "y"}, "Did you mean 'target'?"),
        ("", {"z" * 9000: 1}, "Options are: "),
        ("target=a&target=b", {}, "target is given twice"),
        ("target=a", {"target": "b"}, "target is given twice"),
        ("max_depth=deep", {}, "max_depth should be a valid integer."),
        ("", {"max_depth": True}, "max_depth"),
        ("learning_rate=NaN", {}, "learning_rate"),
        ("learning_rate=.1e999", {}, "learning_rate"),
        pytest.param("draws=" + "[" * 500 + "]" * 500, {}, "draws", id="nested"),
        ("algorithm=xgboost", {}, "algorithm should be 'samme', "),
    ],
)
def test_a_bad_option_is_named(query, values, message):
    with pytest.raises(OptionError) as raised:
        read(query, **values)
    assert message in str(raised.value)
    assert len(str(raised.value)) < 1000
