"""The instructions behind `bits` do what their plain descriptions say."""

import numba
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from baraha.engine.bits import _nth_bit_by_halving, count_on, flat_rows, nth_bit, write_bits, write_nibbles

quick = settings(deadline=None, derandomize=True, database=None)
words = st.integers(-(2**63), 2**63 - 1)
either_way = [numba.njit(lambda bits, n: nth_bit(bits, n)), numba.njit(_nth_bit_by_halving)]
write_13_nibbles = numba.njit(lambda out, nibbles: write_nibbles(out, 2, nibbles, 13))
write_52_bits = numba.njit(lambda out, bits: write_bits(out, 2, bits, 52))
count_30_on = numba.njit(lambda counters: count_on(counters, 30))
add_up_rows = numba.njit(lambda array, first, last: sum(flat_rows(array, first, last)))


@quick
@given(words)
def test_nth_bit_lists_the_members_in_order(bits):
    members = [member for member in range(64) if bits >> member & 1]
    for find in either_way:
        assert [find(bits, n) for n in range(len(members))] == members


@quick
@given(words)
def test_nibbles_are_written_lowest_first_and_nothing_beside_them(nibbles):
    out = np.full(18, -1, np.int8)
    write_13_nibbles(out, nibbles)
    assert out.tolist() == [-1, -1, *(nibbles >> 4 * index & 15 for index in range(13)), -1, -1, -1]


@quick
@given(words)
def test_bits_are_written_lowest_first_and_nothing_beside_them(bits):
    out = np.full(57, -1, np.int8)
    write_52_bits(out, bits)
    assert out.tolist() == [-1, -1, *(bits >> index & 1 for index in range(52)), -1, -1, -1]


@quick
@given(arrays(np.int8, 34, elements=st.sampled_from([0, 1, 60, 126, 127])))
def test_only_counters_that_have_begun_count_on_and_they_saturate(counters):
    expected = [min(old + 1, 127) if old and index < 30 else old for index, old in enumerate(counters.tolist())]
    count_30_on(counters)
    assert counters.tolist() == expected


@quick
@given(st.integers(0, 5), st.integers(0, 5))
def test_flat_rows_holds_just_those_rows(first, count):
    array = 1 << np.arange(60).reshape(10, 3, 2)
    assert add_up_rows(array, first, first + count) == array[first : first + count].sum()
