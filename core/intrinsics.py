"""Single machine operations that numba has no name for. They work only inside kernels."""

from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

# Indexes like an array, without the check for negative indices that would double the cost
# of the innermost loops.
Pointer = Any

_INT64 = ir.IntType(64)


def operation(definition: Callable[..., Any]) -> Callable[..., Any]:
    return cast(Callable[..., Any], intrinsic(definition))


def repeat(builder: Any, value: Any, n_lanes: int) -> Any:
    """The code for a vector with `value` in every lane."""
    vector, lane = ir.VectorType(value.type, n_lanes), ir.IntType(32)
    first = builder.insert_element(vector(ir.Undefined), value, lane(0))
    return builder.shuffle_vector(first, first, ir.VectorType(lane, n_lanes)(None))


def _element(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    """The address of element `args[1]` of the flattened array `args[0]`."""
    array = context.make_array(signature.args[0])(context, builder, args[0])
    return builder.gep(array.data, [args[1]])


@operation
def pointer(_: Any, array: Any, offset: Any) -> Any:
    """A pointer `offset` elements into a C-ordered array."""
    return types.CPointer(array.dtype)(array, types.int64), _element


@operation
def pointer_as(_: Any, array: Any, dtype: Any) -> Any:
    """A pointer that reads an array's memory as `dtype`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        return builder.bitcast(data, context.get_value_type(signature.return_type))

    return types.CPointer(dtype.instance_type)(array, dtype), generate


@operation
def local(_: Any, dtype: Any, size: Any) -> Any:
    """A pointer to a constant number of elements on the stack, which nothing else can overlap."""
    if not isinstance(size, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        element = context.get_data_type(dtype.instance_type)
        with builder.goto_entry_block():
            memory = builder.alloca(element, size.literal_value)
        memory.align = 64
        return memory

    return types.CPointer(dtype.instance_type)(dtype, size), generate


@operation
def advance(_: Any, address: Any, offset: Any) -> Any:
    """The pointer `offset` elements further on."""
    return address(address, types.int64), lambda _c, builder, _s, args: builder.gep(
        args[0], [args[1]]
    )


@operation
def to_cache_line(_: Any, array: Any) -> Any:
    """How many of an array's elements come before the first that starts a cache line."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        memory = context.make_array(signature.args[0])(context, builder, args[0])
        n_bytes = builder.and_(builder.neg(builder.ptrtoint(memory.data, _INT64)), _INT64(63))
        return builder.udiv(n_bytes, _INT64(array.dtype.bitwidth // 8))

    return types.int64(array), generate


@operation
def prefetch(_: Any, address: Any) -> Any:
    """Start to fetch a cache line that will soon be read."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        int32 = ir.IntType(32)
        line = builder.bitcast(args[0], ir.IntType(8).as_pointer())
        kind = ir.FunctionType(ir.VoidType(), [line.type, int32, int32, int32])
        function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        builder.call(function, [line, int32(0), int32(3), int32(1)])
        return context.get_dummy_value()

    return types.none(address), generate


@operation
def add_pair(_: Any, address: Any, first: Any, second: Any) -> Any:
    """Add to two neighbouring int64 in one vector operation."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pair_type = ir.VectorType(_INT64, 2)
        pair = ir.Constant(pair_type, ir.Undefined)
        for lane in range(2):
            pair = builder.insert_element(pair, args[1 + lane], ir.IntType(32)(lane))
        cell = builder.bitcast(args[0], pair_type.as_pointer())
        builder.store(builder.add(builder.load(cell, align=8), pair), cell, align=8)
        return context.get_dummy_value()

    return types.none(address, types.int64, types.int64), generate


@operation
def choose(_: Any, condition: Any, if_true: Any, if_false: Any) -> Any:
    """`if_true if condition else if_false`, without a branch to mispredict."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        chosen = builder.select(*args)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return if_true(types.boolean, if_true, if_true), generate


@operation
def nonzero_bytes(_: Any, address: Any) -> Any:
    """A word with a bit for each of the 64 bytes at an address that is not 0."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = ir.VectorType(ir.IntType(8), 64)
        values = builder.load(builder.bitcast(args[0], vector.as_pointer()), align=1)
        return builder.bitcast(builder.icmp_unsigned("!=", values, vector(None)), _INT64)

    return types.int64(address), generate


@operation
def count_of_16_below(_: Any, address: Any, value: Any) -> Any:
    """How many of the 16 floats at an address are below `value`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = ir.VectorType(ir.DoubleType(), 16)
        floats = builder.load(builder.bitcast(args[0], vector.as_pointer()), align=8)
        repeated = repeat(builder, args[1], 16)
        below = builder.bitcast(builder.fcmp_ordered("<", floats, repeated), ir.IntType(16))
        return builder.zext(builder.ctpop(below), _INT64)

    return types.int64(address, types.float64), generate


@operation
def trailing_zeros(_: Any, word: Any) -> Any:
    """The position of the lowest set bit of a word, or 64."""
    return types.int64(word), lambda _c, builder, _s, args: builder.cttz(args[0], ir.IntType(1)(0))


@operation
def count_ones(_: Any, word: Any) -> Any:
    return types.int64(word), lambda _c, builder, _s, args: builder.ctpop(args[0])


@operation
def fetch_add(_: Any, array: Any, offset: Any, amount: Any) -> Any:
    """Add to an int64 atomically, and return what it was."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        cell = _element(context, builder, signature, args)
        return builder.atomic_rmw("add", cell, args[2], "acq_rel")

    return types.int64(array, types.int64, types.int64), generate


@operation
def load_acquire(_: Any, array: Any, offset: Any) -> Any:
    """Read an int64 that another thread writes, and see all that it wrote before."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        cell = _element(context, builder, signature, args)
        return builder.load_atomic(cell, "acquire", 8, typ=_INT64)

    return types.int64(array, types.int64), generate


# POSIX functions.
sched_yield: Callable[[], int] = types.ExternalFunction("sched_yield", types.int32())
clock_gettime: Callable[[int, Pointer], int] = types.ExternalFunction(
    "clock_gettime", types.int32(types.int32, types.CPointer(types.int64))
)
