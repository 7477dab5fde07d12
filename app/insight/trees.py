"""One tree of a model, with real names, thresholds and categories."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Literal

import numpy as np

from stumpwise.app.errors import NotFoundError
from stumpwise.app.insight.wording import condition, leaf_words, printable, tree_title
from stumpwise.app.payloads.metrics import Label
from stumpwise.app.payloads.trees import Node, Tree
from stumpwise.app.registry.cache import LoadedModel
from stumpwise.app.registry.rounds import describe_split
from stumpwise.app.tables.names import counted
from stumpwise.core.arrays import Indices
from stumpwise.core.model import LEAF

READABLE_DEPTH = 4
MAX_SHOWN_NODES = 4095

# For each categorical feature that the path has asked about, the categories still possible.
Possible = Mapping[int, Sequence[str] | None]


class TreeReader:
    """Reads one tree. Its nodes are counted from its root."""

    def __init__(self, loaded: LoadedModel, tree: int) -> None:
        self._schema, self._forest = loaded.schema, loaded.model.forest
        nodes = self._forest.nodes(tree)
        self.root = nodes.start
        self.feature, self.left = self._forest.feature[nodes], self._forest.left[nodes]
        self.cover, self.value = self._forest.cover[nodes], self._forest.value[nodes]
        self.for_class: Label | None = None
        if (per_round := loaded.model.trees_per_round) > 1 and self._schema.classes:
            self.for_class = self._schema.classes[tree % per_round]

    def levels(self, top: int) -> list[Indices]:
        """The nodes at each depth, from `top` down."""
        levels = [np.array([top], np.int32)]
        while (lefts := self.left[levels[-1]][self.feature[levels[-1]] != LEAF]).size:
            levels.append(np.concatenate([lefts, lefts + 1]))
        return levels

    def path_to(self, node: int) -> list[int]:
        """The nodes from the root to `node`."""
        splits = np.flatnonzero(self.feature[:node] != LEAF)
        parent = np.zeros(len(self.feature), np.int32)
        parent[self.left[splits]] = parent[self.left[splits] + 1] = splits
        path = [node]
        while path[-1]:
            path.append(int(parent[path[-1]]))
        return path[::-1]

    def follow(self, node: int, child: int, possible: Possible) -> tuple[str, Possible]:
        """What holds on the way from `node` to its `child`."""
        feature = int(self.feature[node])
        text, going = condition(
            self._schema.features[feature],
            describe_split(self._schema, self._forest, self.root + node),
            "left" if child == self.left[node] else "right",
            possible.get(feature),
        )
        return text, {**possible, feature: going}

    def leaf(self, node: int) -> tuple[Label | None, float]:
        """The class that a leaf favours (or its quantity), and its output for that class."""
        classes, values = self._schema.classes, self.value[node]
        value = float(values.max())
        if classes is None:
            return value, value
        if self.for_class is not None:
            return None, value
        if len(classes) == 2:
            return classes[value > 0], abs(value)
        return classes[self._forest.column[self.root + node] + values.argmax()], value


def find_tree(loaded: LoadedModel, round_number: int, tree: int) -> int:
    """The position in the forest of a round's tree; both count from 1."""
    model = loaded.model
    if not 1 <= round_number <= model.n_rounds:
        raise NotFoundError(f"There is no such round. This model has rounds 1 to {model.n_rounds}.")
    if not 1 <= tree <= model.trees_per_round:
        trees = counted(model.trees_per_round, "tree")
        raise NotFoundError(f"There is no such tree. Each round of this model has {trees}.")
    return (round_number - 1) * model.trees_per_round + tree - 1


def describe_tree(*, loaded: LoadedModel, position: int, depth: int, top: int = 0) -> Tree:
    """The part of a tree that lies up to `depth` splits below the node `top`."""
    reader, schema = TreeReader(loaded, position), loaded.schema
    if top >= len(reader.feature):
        last = len(reader.feature) - 1
        raise NotFoundError(f"There is no such node. This tree has nodes 0 to {last}.")
    levels, is_leaf = reader.levels(0), reader.feature == LEAF
    n_leaves = np.ones(len(is_leaf), np.int64)
    for level in reversed(levels):
        splits = level[~is_leaf[level]]
        n_leaves[splits] = n_leaves[reader.left[splits]] + n_leaves[reader.left[splits] + 1]
    n_shown = accumulate(map(len, reader.levels(top) if top else levels))
    depth = min(depth, sum(count <= MAX_SHOWN_NODES for count in n_shown) - 1)

    def describe(node: int, depth_left: int, reached_by: str | None, possible: Possible) -> Node:
        found = Node(id=node, n_rows=int(reader.cover[node]), condition=reached_by)
        if is_leaf[node]:
            found.vote, found.value = reader.leaf(node)
            found.values = reader.value[node].tolist() if reader.value.shape[1] > 1 else None
            return found
        found.split = describe_split(schema, loaded.model.forest, reader.root + node)
        if depth_left == 0:
            found.hidden_leaves = int(n_leaves[node])
            return found
        found.left, found.right = (
            describe(child, depth_left - 1, *reader.follow(node, child, possible))
            for child in range(reader.left[node], reader.left[node] + 2)
        )
        return found

    way_in: tuple[str | None, Possible] = None, {}
    for node, child in pairwise(reader.path_to(top)):
        way_in = reader.follow(node, child, way_in[1])
    leaves_hold: Literal["votes", "scores", "quantities"] = "quantities"
    if schema.classes:
        votes = reader.for_class is None and np.all(np.abs(reader.value[is_leaf]) == 1)
        leaves_hold = "votes" if votes else "scores"
    round_index = position // loaded.model.trees_per_round
    return Tree(
        round=round_index + 1,
        for_class=reader.for_class,
        alpha=loaded.history.alphas[round_index],
        leaves_hold=leaves_hold,
        depth=len(levels) - 1,
        n_leaves=int(n_leaves[0]),
        root=describe(top, depth, *way_in),
    )


def as_rules(tree: Tree) -> str:
    """The tree as indented text, a line for each side of a split."""

    def outcome(node: Node) -> str:
        rows = counted(node.n_rows, "row")
        if node.hidden_leaves:
            return f"… {node.hidden_leaves:,} more leaves ({rows}; node={node.id} shows them)"
        words, strength = leaf_words(tree, node)
        return f"{words} ({strength}, {rows})" if strength else f"{words} ({rows})"

    def lines(node: Node, indent: str) -> Iterator[str]:
        assert node.split
        for side, child in (("left", node.left), ("right", node.right)):
            assert child
            assert child.condition
            says_so = node.split.threshold is None and child.condition.endswith(" missing")
            gaps = " (or missing)" if node.split.missing == side and not says_so else ""
            rule = f"{indent}if {child.condition}{gaps}:"
            yield rule if child.left else f"{rule} {outcome(child)}"
            if child.left:
                yield from lines(child, indent + "    ")

    body = lines(tree.root, "") if tree.root.left else [f"always: {outcome(tree.root)}"]
    return "".join(f"{printable(line)}\n" for line in [" · ".join(tree_title(tree)), *body])
