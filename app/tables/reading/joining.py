"""Joining the pieces of a column that was read a block at a time."""

import polars as pl

from stumpwise.app.tables.cells import AMBIGUOUS


def join_pieces(pieces: list[pl.Series]) -> pl.Series:
    """One series in the narrowest type that holds every piece exactly."""
    filled = [piece for piece in pieces if piece.count()] or pieces[:1]
    kinds = {piece.dtype for piece in filled}
    if len(kinds) == 1:
        pieces = [piece.cast(filled[0].dtype) for piece in pieces]
    elif kinds == {pl.Int64, pl.Float64} and all(map(_exact_as_floats, filled)):
        pieces = [piece.cast(pl.Float64) for piece in pieces]
    else:
        pieces = [_as_text(piece) for piece in pieces]
    joined = pieces[0].clone()
    for piece in pieces[1:]:
        joined.append(piece)
    return joined


def _exact_as_floats(piece: pl.Series) -> bool:
    return piece.dtype == pl.Float64 or bool(piece.is_between(-(2**53), 2**53).all())


def _as_text(piece: pl.Series) -> pl.Series:
    """As `cells.as_text` does it: a zero is added to 1.234, so that it cannot be read as 1234."""
    if piece.dtype != pl.Float64:
        return piece.cast(pl.String)
    return piece.fill_nan(None).cast(pl.String).str.replace(AMBIGUOUS, "${0}0")
