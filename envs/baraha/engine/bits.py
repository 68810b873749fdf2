"""Sets of cards, seats and actions as the bits of an int64, and quick ways to write bytes. For compiled code only."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from baraha.engine.compiling import rule

_BYTE = ir.IntType(8)


@intrinsic
def count_bits(_: Any, bits: Any) -> Any:
    """How many members a set has."""
    return types.int64(types.int64), lambda context, builder, signature, args: builder.ctpop(args[0])


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The lowest member of a set; 64 for the empty set."""
    return types.int64(types.int64), lambda context, builder, signature, args: builder.cttz(args[0], cgutils.false_bit)


@rule
def without_lowest(bits: int) -> int:
    return bits & (bits - 1)


@rule
def has_bit(bits: int, member: int) -> bool:
    return (bits >> member) & 1 == 1


@rule
def nth_bit(bits: int, n: int) -> int:
    """The member of a set that has `n` members below it. Halves without branching, since `n` is often random."""
    position = 0
    for width in (32, 16, 8, 4, 2, 1):
        below = count_bits((bits >> position) & ((1 << width) - 1))
        skip = -int(n >= below)
        position += width & skip
        n -= below & skip
    return position


@intrinsic(prefer_literal=True)
def write_bits(_: Any, out: Any, start: Any, bits: Any, length: Any) -> Any:
    """`out[start + i] = has_bit(bits, i)` for i below the constant `length`, as one vector store."""
    if not isinstance(length, types.IntegerLiteral) or not _is_bytes(out):
        return None
    size = length.literal_value

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        if size > 0:
            low_bits = builder.trunc(args[2], ir.IntType(size))
            flags = builder.bitcast(low_bits, ir.VectorType(ir.IntType(1), size))
            vector = builder.zext(flags, ir.VectorType(_BYTE, size))
            target = _address(context, builder, out, args[0], args[1], args[1].type(size))
            builder.store(vector, builder.bitcast(target, vector.type.as_pointer()), align=1)

    return types.void(out, types.intp, types.int64, length), generate


@intrinsic
def write_bytes(_: Any, out: Any, start: Any, source: Any) -> Any:
    """`out[start : start + source.size] = source`, without the checks for overlap and broadcasting."""
    if not (_is_bytes(out) and _is_bytes(source)):
        return None

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        array = context.make_array(source)(context, builder, args[2])
        target = _address(context, builder, out, args[0], args[1], array.nitems)
        cgutils.raw_memcpy(builder, target, array.data, array.nitems, 1)

    return types.void(out, types.intp, source), generate


@rule
def clear(out: Any) -> None:
    for index in range(len(out)):
        out[index] = 0


def _is_bytes(array: Any) -> bool:
    return isinstance(array, types.Array) and array.dtype == types.int8 and array.layout == "C"


def _address(context: Any, builder: Any, array_type: Any, value: Any, start: Any, size: Any) -> Any:
    array = context.make_array(array_type)(context, builder, value)
    if context.enable_boundscheck:
        for index in (start, builder.add(start, builder.sub(size, size.type(1)))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    return builder.gep(array.data, [start])
