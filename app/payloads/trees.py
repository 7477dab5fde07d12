"""A round in full: its tree, and its working."""

from typing import Literal

from pydantic import Field

from stumpwise.app.payloads.metrics import Finite, Label
from stumpwise.app.payloads.models import Round, Split


class Node(Finite):
    """A split has `left` and `right`, unless the tree is cut there. A leaf has a `value`."""

    id: int = Field(description="0 at the root. Send it as `node` to see what lies below a cut.")
    n_rows: int = Field(description="The distinct training rows that reached it.")
    condition: str | None = Field(description="What holds on the way from its parent.")
    split: Split | None = None
    left: Node | None = None
    right: Node | None = None
    hidden_leaves: int = Field(default=0, description="Above 0 where the tree is cut.")
    vote: Label | None = Field(
        default=None, description="The class that a leaf favours, or its quantity."
    )
    value: float | None = Field(
        default=None, description="A leaf's output, for the class that it favours."
    )
    values: list[float] | None = Field(
        default=None, description="Where a leaf has one for each class."
    )


class Tree(Finite):
    round: int
    for_class: Label | None = Field(description="Set where a round has a tree for each class.")
    alpha: float
    leaves_hold: Literal["votes", "scores", "quantities"]
    depth: int = Field(description="Of the whole tree, like `n_leaves`.")
    n_leaves: int
    root: Node


class Stump(Finite):
    feature: str
    split: Split | None = Field(description="Null where the feature cannot split the table.")
    condition: str | None = Field(description="What holds on its left side.")
    impurity: float = Field(description="The weighted mean of its two sides'; the lowest wins.")
    chosen: bool


class TracedRow(Finite):
    row: int = Field(description="Its number in the training file, from 1.")
    values: list[Label | None]
    target: Label
    output: Label = Field(description="The tree's class, quantity or (gentle, logit) leaf value.")
    wrong: bool
    times_fitted: int = Field(description="How often this row of the file is in `fitted_rows`.")
    weight_before: float
    weight_after: float
    weight_normalised: float
    bucket: tuple[float, float] = Field(description="Its stretch of [0, 1].")


class Draw(Finite):
    number: float | None = Field(description="Null for replayed positions and undersampling.")
    position: int = Field(description="The entry of `rows` that it picked, from 0 as in `draws`.")
    row: int


class Trace(Finite):
    """A round as a person would work it by hand."""

    columns: list[str]
    rows: list[TracedRow] = Field(description="Under `textbook`, this round's table, with repeats.")
    next: str | None = Field(description="The `cursor` for more of `rows` and `draws`.")
    fitted_rows: list[int] = Field(description="The rows that the tree was fitted on.")
    criterion: str
    stumps: list[Stump] = Field(description="Each feature's best.")
    wrong_rows: list[int]
    total_error: float
    alpha: float
    alpha_formula: str = Field(description="With this round's numbers filled in.")
    weight_rule: str = Field(description="How the weights moved, likewise.")
    weight_sum: float = Field(description="Of the weights after, which normalising divides by.")
    draws: list[Draw] | None = Field(description="Those that pick the next round's table.")


class RoundDetail(Round):
    model: str
    version: int
    n_rounds: int
    n_trees: int = Field(description="In this round: 1, or one for each class.")
    tree: Tree
    trace: Trace | None
    no_trace_reason: str | None
