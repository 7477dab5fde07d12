from xml.etree import ElementTree

import pytest

from tests.app.insight.conftest import get, post, train_noisy
from tests.app.servers import train

SVG = "{http://www.w3.org/2000/svg}"
STUMP = {"algorithm": "samme", "max_depth": 1, "n_estimators": 1}


def nodes_of(node):
    yield node
    for side in ("left", "right"):
        if node[side]:
            yield from nodes_of(node[side])


def leaf_for(row, node):
    """Walk a tree as a reader of its JSON would."""
    while split := node["split"]:
        value = row[split["feature"]]
        if value is None:
            left = split["missing"] == "left"
        elif split["categories"] is not None:
            left = value in split["categories"]
        else:
            left = split["threshold"] is None or float(value) <= split["threshold"]
        node = node["left" if left else "right"]
    return node


def test_the_json_trees_are_enough_to_predict_with(api, penguin_model, penguin_rows):
    trees = [get(api, penguin_model, f"rounds/{k}/tree") for k in range(1, 13)]
    expected = post(api, "/predict", model=penguin_model["name"], rows=penguin_rows)["predictions"]
    for row, prediction in zip(penguin_rows, expected, strict=True):
        votes = dict.fromkeys(penguin_model["classes"], 0)
        for tree in trees:
            votes[leaf_for(row, tree["root"])["vote"]] += tree["alpha"]
        assert max(votes, key=votes.get) == prediction


def test_a_deep_tree_is_cut_and_can_be_opened_at_the_cut(api):
    model = train_noisy(api, 600, 0, max_depth=9, n_estimators=1)
    tree, whole = (get(api, model, "rounds/1/tree", **query) for query in ({}, {"depth": 64}))
    ends = [node for node in nodes_of(tree["root"]) if not node["left"]]
    assert len(ends) <= 16 < tree["n_leaves"]
    assert sum(node["hidden_leaves"] or 1 for node in ends) == tree["n_leaves"]
    cut = max(ends, key=lambda node: node["hidden_leaves"])
    opened = get(api, model, "rounds/1/tree", node=cut["id"], depth=64)["root"]
    assert opened in nodes_of(whole["root"])
    assert f"node={cut['id']} shows them" in get(api, model, "rounds/1/tree", format="text")


@pytest.mark.parametrize(
    ("values", "sides"),
    [
        (
            [1, 2, 3, 16777216, 16777217, 16777218],
            ("x ≤ 16777216.5 (or missing)", "x > 16777216.5"),
        ),
        ([1, 2, 3, 4, None, None], ("x is not missing", "x is missing")),
        (["a", "a", "b", "b", "c", "c"], ("x is a or b (or missing)", "x is c")),
        ([True] * 4 + [False] * 2, ("x is true (or missing)", "x is false")),
    ],
)
def test_rules_use_real_thresholds_and_categories(api, values, sides):
    rows = [{"x": x, "y": "usual" if i < 4 else "rare"} for i, x in enumerate(values)]
    model = train(api, rows=rows * 10, target="y", test_fraction=0, **STUMP)
    heading, *rules = get(api, model, "rounds/1/tree", format="text").splitlines()
    assert heading.startswith("Round 1 · α = ")
    assert set(rules) == {f"if {sides[0]}: usual (40 rows)", f"if {sides[1]}: rare (20 rows)"}


def test_a_second_split_on_a_category_lists_only_those_still_possible(api):
    rows = [{"x": x, "y": y} for x, y in zip("abcd", (0.5, 1.5, 10.5, 11.5), strict=True)] * 10
    options = {"algorithm": "r2", "sampling": "reweight", "max_depth": 2, "n_estimators": 1}
    tree = get(api, train(api, rows=rows, target="y", **options), "rounds/1/tree")
    assert {node["condition"]: node["vote"] for node in nodes_of(tree["root"])} == {
        None: None,
        "x is a or b": None,
        "x is c or d": None,
        **{f"x is {row['x']}": pytest.approx(row["y"]) for row in rows},
    }


def test_markup_and_control_characters_stay_text(api):
    name, label = '<script>"&</text>', "]]><img/>\x01\nif"
    rows = [{name: category, "y": y} for category, y in (("<b>", label), ("&lt;", "plain"))] * 10
    model = train(api, rows=rows, target="y", **STUMP)
    picture = ElementTree.fromstring(get(api, model, "rounds/1/tree", format="svg"))
    tags = {element.tag.removeprefix(SVG) for element in picture.iter()}
    assert tags == {"svg", "title", "style", "rect", "text", "g", "path", "circle"}
    texts = {element.text for element in picture.iter(f"{SVG}text")}
    assert {name, "is <b>", "is &lt;", "]]><img/>\\x01\\nif"} <= texts
    assert len(get(api, model, "rounds/1/tree", format="text").splitlines()) == 3


def test_no_two_boxes_of_a_picture_overlap(api, variant):
    answer = api.get(f"/models/{variant['name']}/rounds/1/tree?format=svg")
    assert answer.headers["content-type"].startswith("image/svg+xml")
    paper, *boxes = (
        [float(rect.get(key, 0)) for key in ("x", "y", "width", "height")]
        for rect in ElementTree.fromstring(answer.text).iter(f"{SVG}rect")
    )
    assert len(boxes) == 2 * get(api, variant, "rounds/1/tree")["n_leaves"] - 1
    for i, (x, y, width, height) in enumerate(boxes):
        assert 0 < x < paper[2] - width
        assert 0 < y < paper[3] - height
        assert all(x != other[0] or abs(y - other[1]) > height for other in boxes[:i])
