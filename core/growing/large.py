"""Large nodes: a team splits each one together, from histograms of every feature."""

from stumpwise.core.arrays import Record
from stumpwise.core.bits import bit_of
from stumpwise.core.chance import derive
from stumpwise.core.growing import histogram, nodes
from stumpwise.core.growing.splitting import Node, forget, try_feature
from stumpwise.core.growing.state import Grower, Scratch
from stumpwise.core.intrinsics import Pointer, advance, pointer
from stumpwise.core.jit import inlined, routine
from stumpwise.core.team import Team, add_counts, leads, share, wait

ANY_FEATURE = -1


@routine
def grow_large_nodes(
    grower: Grower, scratch: Scratch, team: Team, max_depth: int, only_feature: int
) -> int:
    """Split from the root down, and return how many small subtrees are left to grow."""
    tree, status, stack = grower.tree, grower.status[0], scratch.stack
    first, last = share(team, 0, len(grower.rows.bins))
    if not status.root_ready:
        sample = pointer(grower.sample, 0)
        histogram.build(grower, scratch, 0, first, last, sample, status.n_sampled_rows)
    if leads(team):
        root = tree.nodes[0]
        root.start, root.stop, root.depth = 0, status.n_sampled_rows, 0
        nodes.describe(grower.rules, tree, 0, max_depth, _weigh(grower, scratch, 0, 0, first))
    wait(team)

    # The node at height h of the stack has its histogram in slot h + 1.
    stack[0], height, next_node, n_subtrees = 0, 1, 1, 0
    while height:
        height -= 1
        at = stack[height]
        node, slot = tree.nodes[at], height + 1 if at else 0
        rows = pointer(grower.rows.order if at else grower.sample, 0)
        if not _split(grower, scratch, team, at, slot, rows, next_node, max_depth, only_feature):
            _mark_leaf(grower, team, at, rows)
            continue
        smaller, larger, next_node = next_node, next_node + 1, next_node + 2
        if not (tree.nodes[smaller].open or tree.nodes[larger].open):
            _mark_children(grower, team, node, rows)
            continue
        _partition(grower, team, node, rows)
        rows = pointer(grower.rows.order, 0)
        if _size(tree.nodes[smaller]) > _size(tree.nodes[larger]):
            smaller, larger = larger, smaller

        subtracts = _is_large(grower, larger)
        if subtracts or _is_large(grower, smaller):
            few, into = tree.nodes[smaller], height + 1 + subtracts
            histogram.build(
                grower, scratch, into, first, last, advance(rows, few.start), _size(few)
            )
            if subtracts:
                histogram.subtract(grower, slot, into, height + 1, first, last)
        for child in (larger, smaller):
            if _is_large(grower, child):
                stack[height] = child
                height += 1
            elif not tree.nodes[child].open:
                _mark_leaf(grower, team, child, rows)
            else:
                if leads(team):
                    grower.subtrees[n_subtrees], tree.nodes[child].left = child, next_node
                most_leaves = 1 << min(max_depth - node.depth - 1, 32)
                next_node += 2 * (min(_size(tree.nodes[child]), most_leaves) - 1)
                n_subtrees += 1
    return n_subtrees


@inlined
def _size(node: Record) -> int:
    return int(node.stop - node.start)


@inlined
def _is_large(grower: Grower, at: int) -> bool:
    return bool(grower.tree.nodes[at].open) and _size(grower.tree.nodes[at]) >= grower.rules.large


@routine
def _weigh(grower: Grower, scratch: Scratch, at: int, slot: int, feature: int) -> Node:
    """A node's totals, from any one feature of its histogram."""
    width, totals = grower.rules.n_channels, pointer(scratch.totals, 0)
    cells = pointer(grower.histograms[slot], 0)
    for c in range(width):
        total = 0
        for cell in range(grower.offsets[feature] + c, grower.offsets[feature + 1], width):
            total += cells[cell]
        totals[c] = total
    return nodes.to_search(grower.rules, grower.status[0], totals, width, at)


@routine
def _split(
    grower: Grower,
    scratch: Scratch,
    team: Team,
    at: int,
    slot: int,
    rows: Pointer,
    left: int,
    max_depth: int,
    only_feature: int,
) -> bool:
    """Find node `at`'s best split, if it has one, and describe its children at `left`."""
    rules, node, n_features = grower.rules, grower.tree.nodes[at], len(scratch.drawn)
    target, own = pointer(grower.rows.target, 0), advance(rows, node.start)
    if rules.quantity and nodes.all_equal(target, own, _size(node)):
        if leads(team):
            node.mean = target[own[0]]
        return False
    if not node.open:
        return False

    first, last = share(team, 0, n_features)
    weighed, best = _weigh(grower, scratch, at, slot, first), grower.splits[team.member]
    drawn, seed = pointer(scratch.drawn, 0), derive(grower.status[0].seed, at)
    for feature in range(n_features):
        drawn[feature] = feature
    if only_feature != ANY_FEATURE:
        drawn[0], n_drawn, n_allowed = only_feature, 1, 1
    else:
        n_drawn, n_allowed = rules.n_drawn, n_features
    # When the features drawn cannot split the node, more are drawn.
    winner = -1
    for start in range(0, n_allowed, n_drawn):
        forget(best)
        for position in range(start, min(start + n_drawn, n_allowed)):
            if n_drawn < n_allowed:
                nodes.draw_feature(drawn, n_features, position, seed)
            if first <= drawn[position] < last:
                _try_histogram(grower, scratch, weighed, slot, drawn[position], best)
        wait(team)
        winner = _winner(grower, team, drawn)
        if winner == team.member:
            nodes.write_split(node, best, grower.features, left)
            _describe_children(grower, scratch, node, slot, max_depth - node.depth - 1)
        wait(team)
        if winner >= 0:
            break
    return winner >= 0


@routine
def _try_histogram(
    grower: Grower, scratch: Scratch, node: Node, slot: int, feature: int, best: Record
) -> None:
    cells = pointer(grower.histograms[slot], grower.offsets[feature])
    listed, missing = pointer(scratch.bins[1], 0), grower.features.n_bins[feature]
    if node.n_channels == 2:
        n_bins = _list_occupied(cells, missing + 1, 2, listed)
    else:
        n_bins = _list_occupied(cells, missing + 1, node.n_channels, listed)
    left, keys = pointer(scratch.totals[1], 0), pointer(scratch.keys, 0)
    categorical = grower.features.categorical[feature]
    try_feature(node, feature, categorical, missing, cells, listed, n_bins, left, keys, best)


@inlined
def _list_occupied(cells: Pointer, n_cells: int, width: int, listed: Pointer) -> int:
    n_listed = 0
    for of_cell in range(n_cells):
        cell = advance(cells, of_cell * width)
        occupied = cell[0] | cell[1]
        for c in range(2, width):
            occupied |= cell[c]
        listed[n_listed] = of_cell
        n_listed += occupied != 0
    return n_listed


@routine
def _winner(grower: Grower, team: Team, drawn: Pointer) -> int:
    """The member with the best split, or -1. A tie goes to the feature that was drawn first."""
    winner = -1
    for member in range(team.size):
        split = grower.splits[member]
        if split.feature < 0 or (winner >= 0 and split.score < grower.splits[winner].score):
            continue
        position = 0
        if winner >= 0 and split.score == grower.splits[winner].score:
            while drawn[position] not in (split.feature, grower.splits[winner].feature):
                position += 1
            if drawn[position] != split.feature:
                continue
        winner = member
    return winner


@routine
def _describe_children(
    grower: Grower, scratch: Scratch, node: Record, slot: int, depth_left: int
) -> None:
    rules, width, words = grower.rules, grower.rules.n_channels, pointer(node.left_bins, 0)
    cells = pointer(grower.histograms[slot], grower.offsets[node.feature])
    sides = pointer(scratch.totals, 0)
    for c in range(2 * width):
        sides[c] = 0
    for of_cell in range(grower.features.n_bins[node.feature] + 1):
        side = advance(sides, (1 - nodes.goes_left(words, of_cell)) * width)
        for c in range(width):
            side[c] += cells[of_cell * width + c]
    for child in range(2):
        weighed = nodes.to_search(rules, grower.status[0], advance(sides, child * width), width, 0)
        nodes.describe(rules, grower.tree, node.left + child, depth_left, weighed)


@routine
def _partition(grower: Grower, team: Team, node: Record, rows: Pointer) -> None:
    start, stop = share(team, node.start, node.stop)
    bins, parted = pointer(grower.rows.bins[node.feature], 0), pointer(grower.rows.spare, start)
    n_left = nodes.part(
        pointer(node.left_bins, 0), bins, advance(rows, start), stop - start, parted
    )
    left_before, all_left = add_counts(team, n_left)
    left = pointer(grower.rows.order, node.start + left_before)
    right = pointer(grower.rows.order, start + all_left - left_before)
    nodes.place(parted, stop - start, n_left, left, right)
    if leads(team):
        nodes.start_children(grower.tree, node, all_left)
    wait(team)


@routine
def _mark_leaf(grower: Grower, team: Team, at: int, rows: Pointer) -> None:
    start, stop = share(team, grower.tree.nodes[at].start, grower.tree.nodes[at].stop)
    leaf = pointer(grower.rows.leaf, 0)
    for i in range(start, stop):
        leaf[rows[i]] = at


@routine
def _mark_children(grower: Grower, team: Team, node: Record, rows: Pointer) -> None:
    """Two leaves need no stretches of their own, only to be named on their rows."""
    start, stop = share(team, node.start, node.stop)
    bins, leaf = pointer(grower.rows.bins[node.feature], 0), pointer(grower.rows.leaf, 0)
    words, right, n_left = pointer(node.left_bins, 0), node.left + 1, 0
    if _size(node) == len(grower.rows.leaf):
        n_left = _mark_in_order(
            words, advance(bins, start), stop - start, right, advance(leaf, start)
        )
    else:
        for i in range(start, stop):
            left = nodes.goes_left(words, bins[rows[i]])
            leaf[rows[i]] = right - left
            n_left += left
    all_left = add_counts(team, n_left)[1]
    if leads(team):
        nodes.start_children(grower.tree, node, all_left)


@routine
def _mark_in_order(words: Pointer, bins: Pointer, n_rows: int, right: int, leaf: Pointer) -> int:
    """Where a node has every row, the loop needs no list of them, and vectorises."""
    w0, w1, w2, w3, n_left = words[0], words[1], words[2], words[3], 0
    for i in range(n_rows):
        left = bit_of(w0, w1, w2, w3, bins[i])
        leaf[i] = right - left
        n_left += left
    return n_left
