"""What the counters of the shading passes mean to a user."""

from __future__ import annotations

from collections.abc import Sequence

from ...geometry.topology import Array
from ..job import Part
from ..passes import report


def warnings_of(counters: Array, parts: Sequence[Part], unit: str) -> list[str]:
    """`unit` is what was shaded: texels or vertices."""
    materials = (each.material.name for part in parts for each in (*part.high, part))
    names = " or ".join(dict.fromkeys(materials))
    warnings = []
    if count := counters[report.NOT_FINITE]:
        warnings.append(f"{names} gave NaN or infinity at {count} {unit}: defaults stand there")
    if count := counters[report.MISSED]:
        warnings.append(
            f"{count} {unit} found no high-poly face within reach, and show the low-poly surface: "
            "lengthen the reach, and check that the high-poly normals point outwards"
        )
    return warnings
