"""A run of floats that a kernel treats as one value, so that it stays in vector registers.

LLVM cuts it into the widest vectors that the processor has.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from stumpwise.core.intrinsics import operation, repeat
from stumpwise.core.jit import HAS_AVX512

# A quarter of what the registers hold.
N_LANES = 64 if HAS_AVX512 else 16
Lanes = Any

_VECTOR = ir.VectorType(ir.DoubleType(), N_LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_LANES = _LanesType("lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


@operation
def all_of(_: Any, value: Any) -> Any:
    """`value` in every lane."""
    return _LANES(types.float64), lambda _c, builder, _s, args: repeat(builder, args[0], N_LANES)


@operation
def lanes_at(_: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(builder.bitcast(args[0], _VECTOR.as_pointer()), align=8)

    return _LANES(address), generate


@operation
def store(_: Any, address: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[1], builder.bitcast(args[0], _VECTOR.as_pointer()), align=8)

    return types.none(address, _LANES), generate


@operation
def plus(_: Any, first: Any, second: Any) -> Any:
    return _LANES(_LANES, _LANES), lambda _c, builder, _s, args: builder.fadd(*args)


def _chooser(comparison: str) -> Callable[..., Lanes]:
    """`if_true if first <comparison> second else if_false`, in each lane."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(comparison, *args[:2]), *args[2:])

    def where(_: Any, first: Any, second: Any, if_true: Any, if_false: Any) -> Any:
        return _LANES(_LANES, _LANES, _LANES, _LANES), generate

    return operation(where)


where_at_most, where_equal = _chooser("<="), _chooser("==")
