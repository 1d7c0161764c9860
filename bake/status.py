"""What the counters of the shading passes mean to a user."""

from __future__ import annotations

from collections.abc import Sequence

from ..edsl.errors import ShadeloomError
from ..runtime.device import Device
from .job import Part
from .passes import report
from .topology import Array


def warnings_of(counters: Array, parts: Sequence[Part], device: Device, unit: str) -> list[str]:
    """Raises if the results are wrong. `unit` is what was shaded: texels or vertices."""
    materials = (each.material.name for part in parts for each in (*part.high, part))
    names = " or ".join(dict.fromkeys(materials))
    if counters[report.LOOP_CUT]:
        raise ShadeloomError(
            f"{device.info.name} cut a loop of {names} short: it never ends, or "
            "runs too long for this driver. Use fewer samples or iterations, or a real GPU"
        )
    warnings = []
    if count := counters[report.NOT_FINITE]:
        warnings.append(f"{names} gave NaN or infinity at {count} {unit}: defaults stand there")
    if count := counters[report.MISSED]:
        warnings.append(
            f"{count} {unit} found no high-poly face within reach, and show the low-poly surface: "
            "lengthen the reach, and check that the high-poly normals point outwards"
        )
    return warnings
