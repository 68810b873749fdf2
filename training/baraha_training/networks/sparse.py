"""Layers that skip zeros. Most of an observation is zero, and so is most of what a ReLU or a mask lets through.

A product is done in tiles of 64 x 64, which fit the processor's nearest cache. The left matrix's entries that are not
zero are found once, as sets of bits, and each adds one row of the tile to sums that stay in registers.
"""

from typing import Any

import numpy as np
import torch
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy import ndarray as Array
from torch import Tensor
from torch.autograd.function import once_differentiable

from baraha.engine.bits import lowest_bit, without_lowest
from baraha.engine.compiling import kernel, rule

_TILE, _LANES = 64, 16
_ROWS_AT_A_TIME = 128
# Low enough that softmax gives exactly 0, and finite so that 0 * log(0) stays 0.
ILLEGAL_LOGIT = -1e9


def _vector_at(context: Any, builder: Any, kind: Any, value: Any, index: list[Any], size: int) -> Any:
    array = context.make_array(kind)(context, builder, value)
    address = cgutils.get_item_pointer(context, builder, kind, array, index)
    return builder.bitcast(address, ir.VectorType(ir.FloatType(), size).as_pointer())


@intrinsic
def _counted_bits(_: Any, matrix: Any, row: Any, start: Any, rectified: Any) -> Any:
    """The set of i below 64 for which `_counts(matrix[row, start + i], rectified)`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = builder.load(_vector_at(context, builder, matrix, args[0], args[1:3], _TILE), align=4)
        either = (builder.fcmp_unordered(test, values, values.type(0)) for test in (">", "!="))
        return builder.select(args[3], *(builder.bitcast(each, ir.IntType(64)) for each in either))

    return types.int64(matrix, types.intp, types.intp, types.boolean), generate


@intrinsic
def _sum_in_any_order(_: Any, total: Any, term: Any) -> Any:
    """`total + term`, which lets a loop take many terms at once."""
    kind = types.float32
    return kind(kind, kind), lambda context, builder, signature, args: builder.fadd(*args, flags=["reassoc", "nsz"])


@intrinsic(prefer_literal=True)
def _add_rows(_: Any, out: Any, left: Any, tile: Any, bits: Any, row: Any, inner: Any, column: Any, size: Any) -> Any:
    """`out[row, column : column + size] += left[row, inner + i] * tile[i, :size]` for each i in `bits`."""
    if not isinstance(size, types.IntegerLiteral):
        return None

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        row, inner, column = args[4:7]
        starts = [row.type(start) for start in range(0, size.literal_value, _LANES)]
        targets = [_vector_at(context, builder, out, args[0], [row, builder.add(column, at)], _LANES) for at in starts]
        sums = [cgutils.alloca_once_value(builder, builder.load(target, align=4)) for target in targets]
        remaining = cgutils.alloca_once_value(builder, args[3])
        loop, done = builder.append_basic_block(), builder.append_basic_block()
        builder.cbranch(cgutils.is_true(builder, args[3]), loop, done)
        builder.position_at_end(loop)
        bits = builder.load(remaining)
        index = builder.cttz(bits, cgutils.true_bit)
        factor = builder.load(_vector_at(context, builder, left, args[1], [row, builder.add(inner, index)], 1), align=4)
        factors = builder.shuffle_vector(factor, factor, ir.VectorType(ir.IntType(32), _LANES)(0))
        for at, total in zip(starts, sums, strict=True):
            terms = builder.load(_vector_at(context, builder, tile, args[2], [index, at], _LANES), align=4)
            product = builder.fmul(factors, terms, flags=["contract"])
            builder.store(builder.fadd(builder.load(total), product, flags=["contract"]), total)
        builder.store(bits := builder.and_(bits, builder.sub(bits, bits.type(1))), remaining)
        builder.cbranch(cgutils.is_true(builder, bits), loop, done)
        builder.position_at_end(done)
        for total, target in zip(sums, targets, strict=True):
            builder.store(builder.load(total), target, align=4)

    return types.void(out, left, tile, types.int64, types.intp, types.intp, types.intp, size), generate


@rule
def _counts(value: float, rectified: bool) -> bool:
    """Whether it is not zero, after a ReLU if `rectified`. NaN counts, so that it spreads as in a plain product."""
    return (value != 0) & ~(rectified & (value < 0))  # type: ignore[return-value]


@rule
def _multiply(left: Array, bits: Array, right: Array, rectified: bool, bias: Array, tiles: Array, out: Array) -> None:
    """`out = left @ right + bias`, of the entries of `left` in `bits`, and after a ReLU on `right` if `rectified`.

    If there is room for all the tiles of `right`, they are laid out once, and serve a few rows at a time.
    """
    (depth, columns), floor = right.shape, np.float32(0 if rectified else -np.inf)
    at_a_time = _ROWS_AT_A_TIME if len(tiles) > 1 else len(left) + 1
    for first in range(0, len(left), at_a_time):
        last, number = min(first + at_a_time, len(left)), 0
        for row in range(first, last):
            for column in range(len(bias)):
                out[row, column] = bias[column]
            for column in range(len(bias), out.shape[1]):
                out[row, column] = 0
        for inner in range(0, depth, _TILE):
            for column in range(0, columns, _TILE):
                tile, width, found = tiles[number], min(_TILE, columns - column), bits[inner // _TILE]
                number += len(tiles) > 1
                for i in range(0 if first else min(_TILE, depth - inner)):
                    for j in range(width):
                        value = right[inner + i, np.uint64(column + j)]
                        tile[i, j] = floor if value < floor else value
                    for j in range(width, width + -width % _LANES):
                        tile[i, j] = 0
                for row in range(first, last):
                    if width > 3 * _LANES:
                        _add_rows(out, left, tile, found[row], row, inner, column, 64)
                    elif width > 2 * _LANES:
                        _add_rows(out, left, tile, found[row], row, inner, column, 48)
                    elif width > _LANES:
                        _add_rows(out, left, tile, found[row], row, inner, column, 32)
                    else:
                        _add_rows(out, left, tile, found[row], row, inner, column, 16)


@kernel
def _by_rows(left: Array, gate: Array, rectified: bool, right: Array, bias: Array, room: Any) -> None:
    """`left @ right + bias`, of the entries at which `gate` counts."""
    (bits, tiles, out), columns = room, gate.shape[1]
    for row in range(len(gate)):
        for start in range(0, columns, _TILE):
            found = np.uint64(0)
            if columns >= _TILE:  # The last 64 overlap those before.
                first = min(start, columns - _TILE)
                found = np.uint64(_counted_bits(gate, row, first, rectified)) >> np.uint64(start - first)
            for column in range(columns if columns < _TILE else 0):
                found |= np.uint64(_counts(gate[row, column], rectified)) << np.uint64(column)
            bits[start // _TILE, row] = found
    _multiply(left, bits, right, False, bias, tiles, out)


@kernel
def _by_columns(left: Array, gate: Array, rectified: Any, right: Array, zeros: Array, sums: Array, room: Any) -> None:
    """`left.T @ right` and the `sums` of the columns of `left`, of the entries at which `gate` counts."""
    bits, tiles, out = room
    for row in range(len(gate)):
        found, bit = bits[row // _TILE], 1 << row % _TILE
        for column in range(gate.shape[1]):
            counts, term = _counts(gate[row, column], rectified[0]), left[row, column]
            found[column] |= bit if counts else 0
            sums[column] += term if counts else np.float32(0)
    _multiply(left.T, bits, right, rectified[1], zeros, tiles, out)


@kernel
def _wanted_outputs(hidden: Array, weight: Array, bias: Array, wanted: Array, out: Array) -> None:
    """The last layer, after a ReLU. `wanted` marks which of the first outputs to compute; those after it all are."""
    for row in range(len(hidden)):
        for start in range(0, len(weight), _TILE):
            needed: Any = 0
            for column in range(np.uint64(start), np.uint64(min(start + _TILE, len(weight)))):
                out[row, column] = ILLEGAL_LOGIT
            for column in range(np.uint64(start), np.uint64(min(start + _TILE, wanted.shape[1]))):
                needed |= np.int64(wanted[row, column] != 0) << np.int64(column) - start
            for extra in range(max(start, wanted.shape[1]), min(start + _TILE, len(weight))):
                needed |= 1 << extra - start
            while needed:
                output, needed, total = start + lowest_bit(needed), without_lowest(needed), np.float32(0)
                for inner in range(hidden.shape[1]):
                    value = np.float32(0) if hidden[row, inner] < 0 else hidden[row, inner]
                    total = _sum_in_any_order(total, value * weight[output, inner])
                out[row, output] = total + bias[output]


@kernel
def _add_from(out: Array, added: Array, rows: Array) -> None:
    for index in range(len(rows)):
        target, source = out[index], added[rows[index]]
        for column in range(len(source)):
            target[column] += source[column]


@kernel
def _sum_into(sums: Array, gradient: Array, gate: Array, rows: Array) -> None:
    """The gradient of `_add_from`, through the ReLU that follows it."""
    for index in range(len(rows)):
        target = sums[rows[index]]
        for column in range(len(target)):
            term = gradient[index, column]
            target[column] += term if _counts(gate[index, column], True) else np.float32(0)


def _room(rows: int, depth: int, columns: int) -> tuple[Array, Array, Array]:
    """The bits, the tiles and the result of a product. Torch's arrays begin on a cache line."""
    down = -(-depth // _TILE)
    tiles = torch.empty(down * -(-columns // _TILE) if rows > depth else 1, _TILE, _TILE).numpy()
    return np.zeros((down, rows), np.int64), tiles, torch.empty(rows, columns + -columns % _LANES).numpy()


def _product(left: Array, gate: Array, rectified: bool, right: Array, bias: Array | None = None) -> Array:
    room = _room(len(left), *right.shape)
    _by_rows(left, gate, rectified, right, np.zeros(right.shape[1], np.float32) if bias is None else bias, room)
    return room[-1]


class SparseLayers(torch.autograd.Function):
    """Two or more linear layers with ReLU between them, for float32 on the CPU. Hidden widths are multiples of 16.

    It takes `values`, `added`, `rows` and a mask as `Layers` does, and then each layer's weight and bias.
    """

    @staticmethod
    def forward(context: Any, *given: Any) -> Tensor:
        arrays: list[Any] = [each if each is None else each.detach().contiguous().numpy() for each in given]
        values, added, rows, mask, *parameters = arrays
        rows = np.arange(len(values)) if rows is None and added is not None else rows
        weights, biases, inputs = parameters[::2], parameters[1::2], [values]  # Each is kept from before its ReLU.
        for layer, (weight, bias) in enumerate(zip(weights, biases, strict=True)):
            if mask is not None and layer == len(weights) - 1:
                _wanted_outputs(inputs[-1], weight, bias, mask, out := np.empty((len(mask), len(bias)), np.float32))
            else:
                out = _product(inputs[-1], inputs[-1], layer > 0, weight.T, bias)
            if added is not None and layer == 0:
                _add_from(out, added, rows)
            inputs.append(out)
        context.kept = inputs[:-1], weights, added, rows, mask
        return torch.from_numpy(inputs[-1][:, : len(bias)])

    @staticmethod
    @once_differentiable
    def backward(context: Any, of_output: Tensor) -> tuple[Tensor | None, ...]:
        (inputs, weights, added, rows, mask), needed = context.kept, context.needs_input_grad
        gate = gradient = of_output.contiguous().numpy()
        if mask is not None:
            (gate := gradient.copy())[:, : mask.shape[1]] *= mask
        found: list[Any] = [None] * 4
        for layer, weight in reversed(list(enumerate(weights))):
            rectified, (outputs, width) = layer < len(weights) - 1, weight.shape
            room, of_bias, zeros = _room(outputs, len(gate), width), *(np.zeros(n, np.float32) for n in weight.shape)
            _by_columns(gradient, gate, (rectified, layer > 0), inputs[layer], zeros, of_bias, room)
            found[4:4] = np.ascontiguousarray(room[-1][:, :width]), of_bias
            if layer == 0 and needed[1]:
                found[1] = np.zeros_like(added)
                _sum_into(found[1], gradient, gate, rows)
            if layer or needed[0]:
                gate, gradient = inputs[layer], _product(gradient, gate, rectified, weight)
        found[0] = gradient[:, :width] if needed[0] else None
        return tuple(each if each is None else torch.from_numpy(each) for each in found)
