"""LLVM compiles the vector code of `bits` anew for each instruction set, so a newer processor can hide a fault."""

import os
import subprocess
import sys

import llvmlite.binding
import pytest

WRITE_BITS = """
import numba, numpy as np
from baraha.engine.bits import write_bits

@numba.njit
def write(out, bits):
    write_bits(out[0], 0, bits, 3)
    write_bits(out[1], 0, bits, 9)
    write_bits(out[2], 0, bits, 13)
    write_bits(out[3], 0, bits, 52)
    write_bits(out[4], 0, bits, 64)

out = np.zeros((5, 64), np.int8)
write(out, int(input()))
print(*(sum(flag << index for index, flag in enumerate(row)) for row in out.tolist()))
"""


@pytest.mark.parametrize("features", ["", "+avx2"])
def test_bits_are_written_without_avx512(features):
    if features and not llvmlite.binding.get_host_cpu_features().get("avx2"):
        pytest.skip("this processor has no AVX2")
    bits = 0x5A3C_96F1_0FE7_B1D5
    older = {**os.environ, "NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": features}
    printed = subprocess.check_output([sys.executable, "-c", WRITE_BITS], input=str(bits), env=older, text=True)
    assert [int(each) for each in printed.split()] == [bits % 2**length for length in (3, 9, 13, 52, 64)]
