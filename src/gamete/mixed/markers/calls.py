"""Arithmetic on one marker's calls, straight from their two bits, 64 individuals at a step.

A step takes 16 bytes. Its individual `16 * k + b` is in bits 2k and 2k + 1 of byte b. The loops are
written in LLVM's portable vectors, since left to itself the compiler keeps the unpacking scalar.
"""

from collections.abc import Callable, Iterator
from typing import Any, cast

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from gamete.mixed.genomic.genotyped import MISSING, pack

_LANES, _PLANES = 16, 4
STEP = _LANES * _PLANES

_BYTES = ir.VectorType(ir.IntType(8), _LANES)
_WORDS = ir.VectorType(ir.IntType(32), _LANES)
_FLOATS = ir.VectorType(ir.FloatType(), _LANES)
_FUSED = ("contract",)
_ROW, _VECTOR = types.Array(types.uint8, 1, "C"), types.Array(types.float32, 1, "C")


def interleave(calls: np.ndarray) -> np.ndarray:
    """Pack [marker, individual] for the loops below. The padding is missing, and so counts as 0."""
    padded = np.pad(calls, ((0, 0), (0, -calls.shape[1] % STEP)), constant_values=MISSING)
    by_byte = padded.reshape(len(calls), -1, _PLANES, _LANES).swapaxes(2, 3)
    return pack(by_byte.reshape(padded.shape)) if padded.size else padded


def _spread(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_FLOATS(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _WORDS(None))


def _address(builder: Any, array: Any, vector: Any, kind: Any) -> Any:
    return builder.gep(builder.bitcast(array.data, kind.as_pointer()), [vector])


def _decode(builder: Any, words: Any, plane: int, means: Any) -> Any:
    mask = _WORDS([MISSING << 2 * plane] * _LANES)
    bits = builder.and_(words, mask)
    unshift = _FLOATS([0.25**plane] * _LANES)
    copies = builder.fmul(builder.sitofp(bits, _FLOATS), unshift, flags=_FUSED)
    centred = builder.fsub(copies, means, flags=_FUSED)
    return builder.select(builder.icmp_unsigned("==", bits, mask), _FLOATS(None), centred)


def _look_up(builder: Any, words: Any, plane: int, means: Any) -> Any:
    """`_decode` in one AVX-512 instruction, from a table by four bits that leaves the loop."""
    table = _decode(builder, _WORDS(list(range(_LANES))), plane % 2, means)
    kind = ir.FunctionType(_FLOATS, [_FLOATS, _WORDS])
    permute = cgutils.get_or_insert_function(builder.module, kind, "llvm.x86.avx512.permvar.sf.512")
    return builder.call(permute, [table, builder.lshr(words, _WORDS([plane // 2 * 4] * _LANES))])


def _centred(context: Any, builder: Any, row: Any, mean: Any) -> Iterator[tuple[Any, Any]]:
    """Emit a loop over `row`. Its body gets each plane's place and its copies less the mean."""
    _, _, features = context.codegen().magic_tuple()
    decode, means = _look_up if "+avx512f" in features else _decode, _spread(builder, mean)
    with cgutils.for_range(builder, builder.udiv(row.nitems, row.nitems.type(_LANES))) as loop:
        step = loop.index
        words = builder.zext(builder.load(_address(builder, row, step, _BYTES), align=1), _WORDS)
        for plane in range(_PLANES):
            place = builder.add(builder.mul(step, step.type(_PLANES)), step.type(plane))
            yield place, decode(builder, words, plane, means)


def _unbox(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    return [
        context.make_array(kind)(context, builder, value) if kind in (_ROW, _VECTOR) else value
        for kind, value in zip(signature.args, arguments, strict=True)
    ]


@intrinsic
def _dot_calls(typing: Any, row: Any, mean: Any, values: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        row, mean, values = _unbox(context, builder, signature, arguments)
        sums = [cgutils.alloca_once_value(builder, _FLOATS(None)) for _ in range(_PLANES)]
        for plane, (place, centred) in enumerate(_centred(context, builder, row, mean)):
            value = builder.load(_address(builder, values, place, _FLOATS), align=4)
            product = builder.fmul(centred, value, flags=_FUSED)
            total = builder.fadd(builder.load(sums[plane]), product, flags=_FUSED)
            builder.store(total, sums[plane])
        a, b, c, d = (builder.load(total) for total in sums)
        total = builder.fadd(builder.fadd(a, b), builder.fadd(c, d))
        for half in (8, 4, 2, 1):
            across = _WORDS([lane ^ half for lane in range(_LANES)])
            total = builder.fadd(total, builder.shuffle_vector(total, total, across))
        return builder.fpext(builder.extract_element(total, ir.IntType(32)(0)), ir.DoubleType())

    return types.float64(_ROW, types.float32, _VECTOR), generate


@intrinsic
def _add_calls(typing: Any, row: Any, mean: Any, factor: Any, weights: Any, out: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        row, mean, factor, weights, out = _unbox(context, builder, signature, arguments)
        factors = _spread(builder, factor)
        for place, centred in _centred(context, builder, row, mean):
            weight = builder.load(_address(builder, weights, place, _FLOATS), align=4)
            target = _address(builder, out, place, _FLOATS)
            product = builder.fmul(centred, builder.fmul(factors, weight), flags=_FUSED)
            total = builder.fadd(builder.load(target, align=4), product, flags=_FUSED)
            builder.store(total, target, align=4)
        return context.get_dummy_value()

    return types.none(_ROW, types.float32, types.float32, _VECTOR, _VECTOR), generate


# For compiled code only. With x the centred calls of (row, mean):
dot_calls = cast(Callable[..., float], _dot_calls)  # (row, mean, values): x . values
add_calls = cast(Callable[..., None], _add_calls)  # (..., factor, weights, out): out += f * w * x
