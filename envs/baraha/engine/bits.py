"""Sets of cards, seats and actions as the bits of an int64, and quick ways to write bytes. For compiled code only."""

import functools
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from baraha.engine.compiling import rule
from baraha.engine.layout import SATURATED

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


@intrinsic
def nth_bit(_: Any, bits: Any, n: Any) -> Any:
    """The member of a set that has `n` members below it."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if "+bmi2" not in context.codegen().magic_tuple()[2]:
            return context.compile_internal(builder, _nth_bit_by_halving, signature, args)
        word = args[0].type
        deposit = builder.module.declare_intrinsic("llvm.x86.bmi.pdep.64", fnty=ir.FunctionType(word, [word, word]))
        return builder.cttz(builder.call(deposit, [builder.shl(word(1), args[1]), args[0]]), cgutils.false_bit)

    return types.int64(types.int64, types.int64), generate


def _nth_bit_by_halving(bits: int, n: int) -> int:
    """For processors with no instruction for it. It does not branch, since `n` is often random."""
    position = 0
    for width in (32, 16, 8, 4, 2, 1):
        below = count_bits((bits >> position) & ((1 << width) - 1))
        skip = -int(n >= below)
        position += width & skip
        n -= below & skip
    return position


@intrinsic(prefer_literal=True)
def write_nibbles(_: Any, out: Any, start: Any, nibbles: Any, length: Any) -> Any:
    """`out[start + i] = (nibbles >> 4 * i) & 15` for i below the constant `length`, as one vector store."""
    if not isinstance(length, types.IntegerLiteral) or not _is_bytes(out):
        return None

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pairs = builder.bitcast(args[2], ir.VectorType(_BYTE, 8))
        low, high = builder.and_(pairs, pairs.type(15)), builder.lshr(pairs, pairs.type(4))
        order = [index // 2 + 8 * (index % 2) for index in range(length.literal_value)]
        _store(context, builder, out, args[0], args[1], _pick(builder, low, high, order))

    return types.void(out, types.intp, types.int64, length), generate


@intrinsic(prefer_literal=True)
def write_bits(_: Any, out: Any, start: Any, bits: Any, length: Any) -> Any:
    """`out[start + i] = has_bit(bits, i)` for i below the constant `length`, as one vector store."""
    if not isinstance(length, types.IntegerLiteral) or not _is_bytes(out):
        return None
    size = length.literal_value

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        if size > 0:
            # Not a cast to a vector of bits: without AVX-512, LLVM aborts on one whose length is no multiple of 8.
            octets, vector = builder.bitcast(args[2], ir.VectorType(_BYTE, 8)), ir.VectorType(_BYTE, size)
            spread = _pick(builder, octets, octets, [index // 8 for index in range(size)])
            own_bits = builder.and_(spread, vector([1 << index % 8 for index in range(size)]))
            flags = builder.icmp_unsigned("!=", own_bits, vector(0))
            _store(context, builder, out, args[0], args[1], builder.zext(flags, vector))

    return types.void(out, types.intp, types.int64, length), generate


@intrinsic(prefer_literal=True)
def count_on(_: Any, counters: Any, length: Any) -> Any:
    """Add 1 to each of the first `length` (a constant) counters that is neither 0 nor full, all at once."""
    if not isinstance(length, types.IntegerLiteral) or not _is_bytes(counters):
        return None
    vector, size = ir.VectorType(_BYTE, length.literal_value), length.literal_value

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        start = args[1].type(0)
        source = _address(context, builder, counters, args[0], start, start.type(size))
        old = builder.load(builder.bitcast(source, vector.as_pointer()), align=1)
        begun, has_room = builder.icmp_signed(">", old, vector(0)), builder.icmp_signed("<", old, vector(SATURATED))
        new = builder.add(old, builder.zext(builder.and_(begun, has_room), vector))
        _store(context, builder, counters, args[0], start, new)

    return types.void(counters, length), generate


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


@intrinsic
def flat_rows(_: Any, array: Any, first: Any, last: Any) -> Any:
    """`array[first:last].reshape(-1)` for a contiguous array, which would take far longer to compile."""
    if not (isinstance(array, types.Array) and array.layout == "C"):
        return None
    flat = array.copy(ndim=1)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        whole, view = context.make_array(array)(context, builder, args[0]), context.make_array(flat)(context, builder)
        width = functools.reduce(builder.mul, cgutils.unpack_tuple(builder, whole.shape)[1:], args[1].type(1))
        start, size = builder.mul(args[1], width), builder.mul(builder.sub(args[2], args[1]), width)
        data, itemsize = builder.gep(whole.data, [start]), whole.itemsize
        context.populate_array(view, data=data, shape=[size], strides=[itemsize], itemsize=itemsize, meminfo=None)
        return view._getvalue()

    return flat(array, types.intp, types.intp), generate


@rule
def clear(out: Any) -> None:
    for index in range(len(out)):
        out[index] = 0


def _is_bytes(array: Any) -> bool:
    return isinstance(array, types.Array) and array.dtype == types.int8 and array.layout == "C"


def _pick(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(order))(order))


def _store(context: Any, builder: Any, array_type: Any, value: Any, start: Any, vector: Any) -> None:
    target = _address(context, builder, array_type, value, start, start.type(vector.type.count))
    builder.store(vector, builder.bitcast(target, vector.type.as_pointer()), align=1)


def _address(context: Any, builder: Any, array_type: Any, value: Any, start: Any, size: Any) -> Any:
    array = context.make_array(array_type)(context, builder, value)
    if context.enable_boundscheck:
        for index in (start, builder.add(start, builder.sub(size, size.type(1)))):
            cgutils.do_boundscheck(context, builder, index, array.nitems)
    return builder.gep(array.data, [start])
