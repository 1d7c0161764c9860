"""Which of the selected objects a kernel runs on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...edsl.calls.computed import OWN_MESH
from ...edsl.errors import ShadeloomError
from .. import current
from ..journal import is_editable
from .point_values import POINT_TYPES, own_values
from .ports import CROWDS, Port, unprefixed
from .write_points import point_destination


def other_names(ports: Sequence[Port]) -> dict[str, str]:
    """The objects that ports are bound to, each with the label of a port."""
    trees = {port.name: port.label for port in ports if port.kind == "bvh"}
    trees.pop(OWN_MESH, None)
    return trees | {port.owner: port.label for port in ports if port.owner}


def uses_own_mesh(ports: Sequence[Port]) -> bool:
    """Whether there must be a mesh to run on."""
    return any(
        (port.kind == "array" and not port.owner) or (port.kind == "bvh" and port.name == OWN_MESH)
        for port in ports
    )


def works_in_world(ports: Sequence[Port]) -> bool:
    """Whether other objects should arrive in world space, as the kernel's own positions do."""
    return not uses_own_mesh(ports) or any(
        port.kind == "array" and not port.owner and unprefixed(port.name) == "world_position"
        for port in ports
    )


def run_domain(obj: Any, ports: Sequence[Port], asked: str) -> str:
    """What has a thread each. On a mesh, a name that starts with `curve_` is one like any other."""
    if asked != "AUTO":
        return asked
    own = next(port for port in ports if port.writes).domain
    return "POINT" if not own or (own == "CURVE" and getattr(obj, "type", "") == "MESH") else own


def choose_subjects(
    objects: Sequence[Any], ports: Sequence[Port], asked: str, notes: list[str], *, is_placed: bool
) -> list[Any]:
    """One object for each mesh. `is_placed` says that the result depends on where it stands."""
    active, others = current.context().view_layer.objects.active, other_names(ports)
    objects = sorted(objects, key=lambda obj: (obj != active, obj.name))
    reasons = {obj: _why_not(obj, run_domain(obj, ports, asked)) for obj in objects}
    if any(
        obj.type == "MESH" and not reason and obj.name not in others
        for obj, reason in reasons.items()
    ):
        reasons |= {obj: reasons[obj] or _what_it_lacks(obj, ports) for obj in objects}
    if any(not reason and obj.name not in others for obj, reason in reasons.items()):
        reasons |= {obj: "is an input" for obj in objects if obj.name in others}
    chosen = [obj for obj in objects if not reasons[obj]]
    if not chosen:
        cause = f": {objects[0].name} {reasons[objects[0]]}" if objects else ""
        raise ShadeloomError(f"Select a mesh to run the kernel on{cause}")
    if len(chosen) > 1 and any(port.writes and port.kind == "image" for port in ports):
        raise ShadeloomError("This kernel makes an image from a mesh: select only one")
    notes += [f"{obj.name} {reason}, and was left out" for obj, reason in reasons.items() if reason]
    if not any(port.writes and port.kind == "array" for port in ports):
        return chosen
    by_mesh: dict[Any, Any] = {}
    for obj in chosen:
        if not is_editable(obj.data):
            raise ShadeloomError(f"The mesh of {obj.name} is linked: make it local first")
        first = by_mesh.setdefault(obj.data, obj)
        if first != obj and is_placed:
            raise ShadeloomError(
                f"{first.name} and {obj.name} share a mesh, and would get different results: "
                "select one, or use Object > Relations > Make Single User"
            )
    for obj in by_mesh.values():
        notes += _remarks(obj)
    return list(by_mesh.values())


def _why_not(obj: Any, domain: str) -> str:
    if obj.type in POINT_TYPES:
        values = own_values(obj)
        is_there = values.has_domain(domain) and values.topology.count(domain)
        return "" if is_there else f"has no {domain.lower()}s"
    if obj.type != "MESH":
        return "is not a mesh, a point cloud or a curve"
    if domain == "CURVE":
        return "has no curves"
    items = {"POINT": "vertices", "EDGE": "edges", "FACE": "polygons", "CORNER": "loops"}[domain]
    return "" if len(getattr(obj.data, items)) else f"has no {domain.lower()}s"


def _what_it_lacks(obj: Any, ports: Sequence[Port]) -> str:
    """Beside meshes, a curve or a cloud that the kernel does not suit is no reason to fail."""
    if obj.type not in POINT_TYPES:
        return ""
    values = own_values(obj)
    for port in (each for each in ports if each.kind == "array" and not each.owner):
        try:
            if port.writes:
                point_destination(port, "POINT", values, "")
            elif port.domain not in CROWDS:
                values.find(port.name, "POINT", only_group=port.is_group)
        except ShadeloomError:
            return f"cannot {'hold' if port.writes else 'give'} '{port.name}'"
    return ""


def _remarks(obj: Any) -> list[str]:
    remarks = []
    if obj.data.users - obj.data.use_fake_user > 1:
        remarks.append(f"{obj.name} shares its mesh: the other objects show the result too")
    if any(modifier.show_viewport for modifier in obj.modifiers):
        remarks.append(f"The kernel ran on {obj.name} before its modifiers")
    if obj.type == "MESH" and obj.data.shape_keys:
        remarks.append(f"The kernel ran on {obj.name} in the shape '{obj.active_shape_key.name}'")
    return remarks
