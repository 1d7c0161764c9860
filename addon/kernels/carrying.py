"""In a simulation, which inputs take an output of the frame before."""

from __future__ import annotations

from collections.abc import Sequence

from ...edsl.errors import ShadeloomError
from ...runtime.layouts import same_storage
from .job import MeshOutput
from .mesh_values import MeshValues
from .other_objects import domain_of, is_geometry, is_of_crowd
from .ports import Port, unprefixed


def carried_arrays(
    inputs: Sequence[Port], outputs: Sequence[MeshOutput], values: MeshValues, usual: str
) -> list[tuple[Port, Port]]:
    """Each input that is bound to what an output is stored as, with that output."""
    pairs = []
    for port in (each for each in inputs if not is_of_crowd(each, values)):
        names = [values.active_name(port.name)]
        if not values.stored(names[0]):
            names.append(values.active_name(unprefixed(port.name)))
        for output in outputs:
            goal = output.destination
            is_moved = goal.kind == "position" and is_geometry(port) and "position" in port.name
            if goal.name not in names and not is_moved:
                continue
            if goal.name not in names or domain_of(port, values, usual) != output.domain:
                raise ShadeloomError(
                    f"{port.label} takes {output.port.label} at the next frame, "
                    "so both must be on one domain and in one space"
                )
            pairs.append((port, output.port))
    return pairs


def check_same_type(port: Port, output: Port) -> None:
    """Nothing is converted between two frames."""
    in_struct = port.field or output.field
    if port.layout != output.layout if in_struct else not same_storage(port.layout, output.layout):
        raise ShadeloomError(
            f"{port.label} takes {output.label} at the next frame, so both must hold "
            f"{output.layout.name}"
        )


def is_there(port: Port, values: MeshValues) -> bool:
    """Whether the object has what an input reads."""
    try:
        values.find(port.name, "POINT", only_group=port.is_group)
    except ShadeloomError:
        return False
    return True
