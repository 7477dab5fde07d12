"""Growing a whole tree."""

import numpy as np

from stumpwise.core.growing.large import grow_large_nodes
from stumpwise.core.growing.nodes import goes_left
from stumpwise.core.growing.small import grow_subtree
from stumpwise.core.growing.state import Grower, Scratch
from stumpwise.core.intrinsics import fetch_add, pointer
from stumpwise.core.jit import routine
from stumpwise.core.model import LEAF
from stumpwise.core.team import Team, leads, own_rows, share, wait


@routine
def grow(grower: Grower, scratch: Scratch, team: Team, max_depth: int, only_feature: int) -> None:
    """Fit `grower.tree` to the sample's weights, and name every row's leaf in `rows.leaf`."""
    rows, status = grower.rows, grower.status[0]
    n_subtrees = grow_large_nodes(grower, scratch, team, max_depth, only_feature)
    wait(team)
    if n_subtrees:
        task = fetch_add(grower.next_subtree, 0, 1)
        while task < n_subtrees:
            grow_subtree(grower, scratch, grower.splits[team.member], grower.subtrees[task])
            task = fetch_add(grower.next_subtree, 0, 1)
        wait(team)
        # Written only now, by stretches, so that members keep to their own cache lines.
        order, found, leaf = pointer(rows.order, 0), pointer(rows.spare, 0), pointer(rows.leaf, 0)
        for task in range(n_subtrees):
            root = grower.tree.nodes[grower.subtrees[task]]
            start, stop = share(team, root.start, root.stop)
            for i in range(start, stop):
                leaf[order[i]] = found[i]
    if status.n_sampled_rows < len(rows.leaf):
        _route_unsampled(grower, team)
    if leads(team):
        status.n_nodes, status.root_ready, grower.next_subtree[0] = _list_nodes(grower), True, 0
    wait(team)


@routine
def _list_nodes(grower: Grower) -> int:
    visit, n_visited, n_nodes = grower.tree.visit, 0, 1
    visit[0] = 0
    while n_visited < n_nodes:
        node = grower.tree.nodes[visit[n_visited]]
        n_visited += 1
        if node.feature != LEAF:
            visit[n_nodes], visit[n_nodes + 1] = node.left, node.left + 1
            n_nodes += 2
    return n_nodes


@routine
def _route_unsampled(grower: Grower, team: Team) -> None:
    """Walk the rows down a level at a time, keeping a list of those not yet at a leaf."""
    rows, tree = grower.rows, grower.tree
    n_rows = len(rows.leaf)
    first, last = own_rows(team, n_rows)
    leaf, bins, weight = pointer(rows.leaf, 0), pointer(rows.bins, 0), pointer(rows.weight, 0)
    wait(team)
    moving, n_moving = pointer(rows.spare, first), 0
    for row in range(first, last):
        moving[n_moving] = row
        n_moving += weight[row] == 0
    for i in range(n_moving):
        leaf[moving[i]] = 0
    while n_moving and tree.nodes[0].feature != LEAF:
        for i in range(n_moving):
            row = moving[i]
            node = tree.nodes[np.uint32(leaf[row])]
            left = goes_left(pointer(node.left_bins, 0), bins[node.feature * n_rows + row])
            leaf[row] = child = node.left + 1 - left
            moving[i] = row | -np.int64(tree.nodes[np.uint32(child)].feature == LEAF)
        # In a loop of its own, or each row's loads would wait for the row before.
        n_before, n_moving = n_moving, 0
        for i in range(n_before):
            moving[n_moving] = row = moving[i]
            n_moving += row >= 0
