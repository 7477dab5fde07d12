"""Small subtrees: a node touches only the bins and classes that its rows have."""

from stumpwise.core.arrays import Record
from stumpwise.core.chance import derive
from stumpwise.core.growing import nodes
from stumpwise.core.growing.histogram import BY_ROW, add_to_cell, gather
from stumpwise.core.growing.splitting import Node, forget, try_feature
from stumpwise.core.growing.state import LISTING_RUN, Grower, Scratch
from stumpwise.core.intrinsics import (
    Pointer,
    advance,
    count_ones,
    nonzero_bytes,
    pointer,
    trailing_zeros,
)
from stumpwise.core.jit import inlined, routine


@routine
def grow_subtree(grower: Grower, scratch: Scratch, best: Record, root: int) -> None:
    """Finish the subtree under `root`, whose `left` says where its nodes may go.

    The leaf of the row at each position of the root's stretch is left in `rows.spare`.
    """
    rules, tree, rows, stack = grower.rules, grower.tree, scratch.rows, scratch.stack
    base, next_node = tree.nodes[root].start, tree.nodes[root].left
    _copy_rows(grower, scratch, base, tree.nodes[root].stop - base)
    for feature in range(len(scratch.drawn)):
        scratch.drawn[feature] = feature
    leaf = pointer(grower.rows.spare, base)
    stack[0], height = root, 1
    while height:
        height -= 1
        at = stack[height]
        node = tree.nodes[at]
        some, n_rows = pointer(rows.order, node.start - base), node.stop - node.start
        weighed = _weigh(grower, scratch, at, some, n_rows)
        forget(best)
        if node.open:
            _search(grower, scratch, weighed, derive(grower.status[0].seed, at), some, n_rows, best)
        if best.feature < 0:
            for i in range(n_rows):
                leaf[some[i]] = at
            continue
        nodes.write_split(node, best, grower.features, next_node)
        bins, parted = pointer(rows.bins, best.feature * rules.large), pointer(rows.spare, 0)
        n_left = nodes.part(pointer(node.left_bins, 0), bins, some, n_rows, parted)
        nodes.place(parted, n_rows, n_left, some, advance(some, n_left))
        nodes.start_children(tree, node, n_left)
        stack[height], stack[height + 1] = next_node + 1, next_node
        height, next_node = height + 2, next_node + 2


@routine
def _copy_rows(grower: Grower, scratch: Scratch, start: int, n_rows: int) -> None:
    source, copy, some = grower.rows, scratch.rows, pointer(grower.rows.order, start)
    for i in range(n_rows):
        copy.order[i], copy.weight[i] = i, source.weight[some[i]]
        if grower.rules.quantity:
            copy.target[i] = source.target[some[i]]
        else:
            copy.label[i] = source.label[some[i]]
    for feature in range(len(source.bins)):
        bins, out = pointer(source.bins[feature], 0), pointer(copy.bins[feature], 0)
        for i in range(n_rows):
            out[i] = bins[some[i]]


@inlined
def _weigh(grower: Grower, scratch: Scratch, at: int, some: Pointer, n_rows: int) -> Node:
    """Gather a node's rows and describe it. Only the classes that it has keep a channel."""
    rules, status, node = grower.rules, grower.status[0], grower.tree.nodes[at]
    entries, totals = pointer(scratch.entries, 0), pointer(scratch.totals, 0)
    gather(rules, scratch.rows, some, n_rows, pointer(scratch.rows.weight, 0), BY_ROW, entries)
    for c in range(rules.n_channels):
        totals[c] = 0
    for i in range(n_rows):
        add_to_cell(totals, entries[2 * i], entries[2 * i + 1], rules.quantity)
    weighed = nodes.to_search(rules, status, totals, rules.n_channels, at)
    nodes.describe(rules, grower.tree, at, rules.max_depth - node.depth, weighed)
    if rules.quantity and nodes.all_equal(pointer(scratch.rows.target, 0), some, n_rows):
        node.open, node.mean = False, scratch.rows.target[some[0]]
    if not node.open or rules.n_channels == 2:
        return weighed
    renumbered, n_present = pointer(scratch.totals[2], 0), 0
    for c in range(rules.n_channels):
        renumbered[c], totals[n_present] = n_present, totals[c]
        n_present += totals[c] > 0
    for i in range(n_rows):
        entries[2 * i + 1] = renumbered[entries[2 * i + 1]]
    return nodes.to_search(rules, status, totals, n_present, at)


@inlined
def _search(
    grower: Grower, scratch: Scratch, node: Node, seed: int, some: Pointer, n: int, best: Record
) -> None:
    """Try features until `n_drawn` that vary within the node have had their turn."""
    rules, features, n_features = grower.rules, grower.features, len(scratch.drawn)
    entries, cells, width = pointer(scratch.entries, 0), pointer(scratch.cells, 0), node.n_channels
    flags, listed = pointer(scratch.bins, 0), pointer(scratch.bins[1], 0)
    left, keys = pointer(scratch.totals[1], 0), pointer(scratch.keys, 0)
    n_tried = 0
    for position in range(n_features):
        if n_tried >= rules.n_drawn and best.feature >= 0:
            return
        feature = position
        if rules.n_drawn < n_features:
            feature = nodes.draw_feature(pointer(scratch.drawn, 0), n_features, position, seed)
        bins, missing = pointer(scratch.rows.bins, feature * rules.large), features.n_bins[feature]
        if rules.quantity:
            _count(bins, some, n, entries, 2, True, cells, flags)
        elif width == 2:
            _count(bins, some, n, entries, 2, False, cells, flags)
        else:
            _count(bins, some, n, entries, width, False, cells, flags)
        n_bins = _list_flagged(flags, missing + 1, listed)
        if n_bins > 1:
            categorical = features.categorical[feature]
            try_feature(
                node, feature, categorical, missing, cells, listed, n_bins, left, keys, best
            )
            n_tried += 1
        _clear(cells, width, missing + 1, listed, n_bins)


@inlined
def _count(
    bins: Pointer,
    some: Pointer,
    n_rows: int,
    entries: Pointer,
    width: int,
    quantity: bool,
    cells: Pointer,
    flags: Pointer,
) -> None:
    for i in range(n_rows):
        of_row = bins[some[i]]
        add_to_cell(advance(cells, of_row * width), entries[2 * i], entries[2 * i + 1], quantity)
        flags[of_row] = 1


@inlined
def _list_flagged(flags: Pointer, n_flags: int, listed: Pointer) -> int:
    """List the flags that are set, and clear them."""
    n_listed = 0
    for start in range(0, n_flags, 64):
        word, out = nonzero_bytes(advance(flags, start)), advance(listed, n_listed)
        for j in range(64):
            flags[start + j] = 0
        n_listed += count_ones(word)
        # Always a whole run, whose excess is harmless, so that the loop's end is foreseen.
        while word:
            for j in range(LISTING_RUN):
                out[j] = start + trailing_zeros(word)
                word &= word - 1
            out = advance(out, LISTING_RUN)
    return n_listed


@inlined
def _clear(cells: Pointer, width: int, n_bins: int, listed: Pointer, n_listed: int) -> None:
    if n_bins <= 8 * n_listed:
        for cell in range(n_bins * width):
            cells[cell] = 0
    elif width == 2:
        for j in range(n_listed):
            cell = 2 * listed[j]
            cells[cell] = cells[cell + 1] = 0
    else:
        for c in range(width):
            for j in range(n_listed):
                cells[listed[j] * width + c] = 0
