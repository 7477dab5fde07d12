"""A tree as an SVG picture. It grows to the right, so that leaves take a line each."""

import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement, tostring

from stumpwise.app.insight.palette import Theme, Tint, class_tint, leaning_tint, stylesheet
from stumpwise.app.insight.wording import leaf_words, printable, shortened, tree_title
from stumpwise.app.payloads.metrics import Label
from stumpwise.app.payloads.trees import Node, Tree
from stumpwise.app.tables.names import counted

_MARGIN, _HEADER, _FOOTER = 20, 58, 30
_BOX_HEIGHT, _LINE, _BEND, _PADDING = 40, 50, 30, 12
_MAX_CHARACTERS, _LABEL_CHARACTERS = 30, 26
_THICKEST = 9
_LEGEND = "missing values go this way"


@dataclass(frozen=True)
class _Box:
    node: Node
    level: int
    y: float  # of its middle
    parent: _Box | None


def draw(tree: Tree, *, classes: Sequence[Label] | None, theme: Theme) -> str:
    boxes = list(_place(tree.root, 0, 0, None))
    columns, tints = _columns(tree, boxes), _tints(tree, boxes, classes)
    heading, summary = tree_title(tree)
    right = max(sum(columns[-1]), _MARGIN + _width(heading, 15), _MARGIN + _width(summary, 11))
    width, height = right + _MARGIN, _HEADER + _n_lines(tree.root) * _LINE + _FOOTER
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", role="img")
    svg.attrib |= {"class": "tree", "viewBox": f"0 0 {width:g} {height:g}"}
    svg.attrib |= {"width": f"{width:g}", "height": f"{height:g}"}
    _add(svg, "title", text=f"{heading}: {summary}")
    _add(svg, "style", text=stylesheet(theme, tints.values()))
    _add(svg, "rect", "paper", width=width, height=height, rx=10)
    _add(svg, "text", "heading", heading, x=_MARGIN, y=_MARGIN + 11)
    _add(svg, "text", "note", summary, x=_MARGIN, y=_MARGIN + 28)
    for box in boxes:
        if box.parent is not None:
            _draw_branch(svg, box, box.parent, columns, box.node.n_rows / tree.root.n_rows)
    for box in boxes:
        _draw_box(svg, tree, box, *columns[box.level], tints.get(box.node.id))
    if tree.root.left:
        _add(svg, "circle", "gap", cx=_MARGIN + 4, cy=height - 19, r=3.5)
        _add(svg, "text", "note", _LEGEND, x=_MARGIN + 14, y=height - 15)
    return tostring(svg, encoding="unicode")


def _n_lines(node: Node) -> int:
    return _n_lines(node.left) + _n_lines(node.right) if node.left and node.right else 1


def _middle(node: Node, first_line: int) -> float:
    if not (node.left and node.right):
        return _HEADER + (first_line + 0.5) * _LINE
    below = first_line + _n_lines(node.left)
    return (_middle(node.left, first_line) + _middle(node.right, below)) / 2


def _place(node: Node, level: int, first_line: int, parent: _Box | None) -> Iterator[_Box]:
    box = _Box(node, level, _middle(node, first_line), parent)
    yield box
    if node.left and node.right:
        yield from _place(node.left, level + 1, first_line, box)
        yield from _place(node.right, level + 1, first_line + _n_lines(node.left), box)


def _columns(tree: Tree, boxes: list[_Box]) -> list[tuple[float, float]]:
    """The left edge and the width of each level's boxes."""
    columns: list[tuple[float, float]] = []
    for level in range(max(box.level for box in boxes) + 1):
        at_level = [box for box in boxes if box.level == level]
        captions = [_captions(tree, box.node) for box in at_level]
        width = max(max(_width(name, 13.5), _width(note, 11)) for name, note in captions)
        x: float = _MARGIN
        if columns:
            labels = max(_width(line, 12) for box in at_level for line in _branch_label(box))
            x = sum(columns[-1]) + _BEND + labels + _PADDING
        columns.append((x, width + 2 * _PADDING))
    return columns


def _captions(tree: Tree, node: Node) -> tuple[str, str]:
    rows = counted(node.n_rows, "row")
    if node.hidden_leaves:
        return f"{node.hidden_leaves:,} more leaves", f"{rows} · node {node.id}"
    if node.split:
        return shortened(node.split.feature, _MAX_CHARACTERS), rows
    outcome, strength = leaf_words(tree, node)
    return shortened(outcome, _MAX_CHARACTERS), f"{rows} · {strength}" if strength else rows


def _branch_label(box: _Box) -> list[str]:
    """The condition in one or two lines, without its feature, which the box before it names."""
    split = box.parent and box.parent.node.split
    condition = (box.node.condition or "").removeprefix(split.feature if split else "")
    text = shortened(condition.strip(), 4 * _LABEL_CHARACTERS)
    return textwrap.wrap(text, _LABEL_CHARACTERS, max_lines=2, placeholder=" …")


def _draw_branch(
    svg: Element, box: _Box, parent: _Box, columns: list[tuple[float, float]], share: float
) -> None:
    start, end = sum(columns[parent.level]), columns[box.level][0]
    thickness = round(1.5 + (_THICKEST - 1.5) * min(share, 1), 1)
    bend = f"{start + _BEND / 2:g} {parent.y:g} {start + _BEND / 2:g} {box.y:g}"
    path = f"M{start:g} {parent.y:g}C{bend} {start + _BEND:g} {box.y:g}H{end:g}"
    group = _add(svg, "g")
    _add(group, "title", text=box.node.condition)
    _add(group, "path", "branch", d=path).set("stroke-width", f"{thickness:g}")
    if (split := parent.node.split) and getattr(parent.node, split.missing) is box.node:
        _add(group, "circle", "gap", cx=end - 9, cy=box.y, r=3.5)
    clear = max(thickness / 2, 3)
    for line, y in zip(_branch_label(box), (box.y - clear - 5, box.y + clear + 13), strict=False):
        _add(group, "text", "condition", line, x=start + _BEND + 4, y=y)


def _draw_box(
    svg: Element, tree: Tree, box: _Box, x: float, width: float, tint: Tint | None
) -> None:
    node = box.node
    kind = tint.css_class if tint else "cut" if node.hidden_leaves else "split"
    name, note = _captions(tree, node)
    group = _add(svg, "g")
    _add(group, "title", text=node.split.feature if node.split else leaf_words(tree, node)[0])
    top = box.y - _BOX_HEIGHT / 2
    _add(group, "rect", kind, x=x, y=top, width=width, height=_BOX_HEIGHT, rx=7)
    _add(group, "text", "" if kind == "cut" else "strong", name, x=x + _PADDING, y=top + 17)
    _add(group, "text", "note", note, x=x + _PADDING, y=top + 32)


def _tints(tree: Tree, boxes: list[_Box], classes: Sequence[Label] | None) -> dict[int, Tint]:
    """Each leaf's colour: that of its class, or else of how low or high its value is."""
    leaves = [box.node for box in boxes if box.node.value is not None]
    if classes is not None and tree.for_class is None:
        codes: dict[Label | None, int] = {label: code for code, label in enumerate(classes)}
        return {leaf.id: class_tint(codes[leaf.vote]) for leaf in leaves}
    values = {leaf.id: leaf.value or 0.0 for leaf in leaves}
    low, high = min(values.values(), default=0.0), max(values.values(), default=0.0)
    middle = low / 2 + high / 2 if classes is None else 0.0
    reach = max(high - middle, middle - low) or 1.0
    return {leaf: leaning_tint((value - middle) / reach) for leaf, value in values.items()}


def _width(text: str, size: float) -> int:
    """A generous guess, since the reader's font is unknown."""
    return round(size * sum(map(_ems, text)))


def _ems(character: str) -> float:
    if unicodedata.east_asian_width(character) in "WF" or character in "mwMW@%…":
        return 1.05
    if character in " .,:;'|!iIjlft()·":
        return 0.4
    return 0.65 if character.islower() or character.isdigit() else 0.78


def _add(
    parent: Element, tag: str, css: str = "", text: str | None = None, **attributes: float | str
) -> Element:
    element = SubElement(parent, tag, {"class": css} if css else {})
    for name, value in attributes.items():
        element.set(name, value if isinstance(value, str) else f"{value:g}")
    element.text = text and printable(text)  # XML cannot hold most control characters
    return element
