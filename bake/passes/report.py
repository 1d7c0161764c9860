"""What the shading pass tells the host beside its maps: faults, peaks, and some exact values."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...edsl.calls.bits import float_to_bits
from ...edsl.calls.intrinsics import all, max, select
from ...edsl.calls.shader import Shader, var
from ...edsl.tracer.inputs import bind, uniform
from ...edsl.types.basic_types import Float, Int, IVec2, UInt
from ...edsl.types.buffers import Atomic, Output
from ...edsl.types.pbr import PBR
from ...edsl.types.value import leaves
from ..maps import DEFAULTS, NORMALS
from .encode import UNBOUNDED

# The counters of "bake:status". The peak of each of UNBOUNDED follows, as a float's bits, and
# then that of each of emission's components.
NOT_FINITE, MISSED, FIRST_PEAK = range(3)
FIRST_EMITTED = FIRST_PEAK + len(UNBOUNDED)
STATUS_WORDS = FIRST_EMITTED + 3

# A probe is a flag that it was written, and then each channel less its default: so an unset
# channel needs no store.
PROBE_SIDE = 32
PROBE_COUNT = 1 + PROBE_SIDE**2
PROBED = tuple(channel for channel in DEFAULTS if channel not in NORMALS)
PROBE_WORDS = 1 + 3 * len(PROBED)


def probe_shift(size: tuple[int, int]) -> int:
    """The lattice of probes has a point for every 2 ** shift texels."""
    return ((max(size) - 1) // PROBE_SIDE).bit_length()


def placed(probes: Any, size: tuple[int, int], chosen_texel: Any) -> Any:
    """Those that were written, each with the row of its texel in place of its flag."""
    (numbers,) = probes[:, 0].nonzero()
    written = probes[numbers]
    written[:, 0] = (numbers - 1) // PROBE_SIDE << probe_shift(size)
    written[numbers == 0, 0] = chosen_texel[1]
    return written


def count(counter: Any) -> None:
    bind("bake:status", Atomic[UInt]).add(counter, 1)


def report(sh: Shader, is_finite: Any, channels: Mapping[str, Any]) -> None:
    status = bind("bake:status", Atomic[UInt])
    with sh.if_(~is_finite):
        count(NOT_FINITE)
    numbers = enumerate(UNBOUNDED, FIRST_PEAK)
    peaks = {slot: max(list(leaves(channels[name]))) for slot, name in numbers if name in channels}
    peaks |= enumerate(
        leaves(channels["emission"]) if "emission" in channels else (), FIRST_EMITTED
    )
    for slot, peak in peaks.items():
        # Reading a counter is slow, and nothing up to 1 but a thickness needs a scale.
        with sh.if_(abs(peak) > (0 if slot == FIRST_PEAK + UNBOUNDED.index("thickness") else 1)):
            sh.peak = float_to_bits(abs(peak))
            with sh.if_(sh.peak > status[slot]):
                status.max(slot, sh.peak)


def probe(sh: Shader, texel: Any, channels: Mapping[str, Any]) -> None:
    """Keep floats for one texel that is sure to be covered, and for a lattice of others."""
    shift = uniform("bake:probe shift", Int)
    sh.lattice = texel >> shift
    sh.is_chosen = all(texel == uniform("bake:chosen texel", IVec2))
    with sh.if_(sh.is_chosen | all(sh.lattice << shift == texel)):
        sh.first = (
            select(sh.is_chosen, 0, 1 + sh.lattice.y * PROBE_SIDE + sh.lattice.x) * PROBE_WORDS
        )
        words = {0: Float(1)}
        for position, name in enumerate(PROBED):
            if name in channels:
                words |= enumerate(leaves(channels[name] - PBR._defaults[name]), 1 + 3 * position)
        # One store in a loop, as a software driver goes through each store for every texel.
        sh.word = var(0)
        with sh.while_(lambda: True):
            sh.number, sh.following = var(0.0), var(0)
            for (word, number), following in zip(words.items(), [*words, 0][1:], strict=True):
                sh.number = select(sh.word == word, number, sh.number)
                sh.following = select(sh.word == word, following, sh.following)
            bind("bake:probes", Output[Float])[sh.first + sh.word] = sh.number
            sh.word = sh.following
            with sh.if_(sh.word == 0):
                sh.break_()
