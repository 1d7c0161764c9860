"""Controls: a script's parameters as properties that Blender can draw, animate and save.

Controls are never removed or moved. So a value survives any edit of the script, and keyframes,
which find a control by its index, stay with their parameter.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

VALUE = "value"  # the custom property of a control of NUMBERS
NUMBERS, JSON, IMAGE, OBJECT = "NUMBERS", "JSON", "IMAGE", "OBJECT"
ARRAY = "ARRAY"  # an object, and in `text` what is read of it
ATTRIBUTE_NAME, IMAGE_NAME = "ATTRIBUTE_NAME", "IMAGE_NAME"  # of things that need not exist yet

_INT_RANGE = -(2**31), 2**31 - 1


class _ControlSpec(NamedTuple):
    name: str
    kind: str
    parameter: Any = None
    hint: str = ""


def in_use(source: Any) -> list[Any]:
    """The controls of a stored source's script, in its order."""
    prefix = _prefix(source)
    found = (c for c in source.controls if c.order >= 0 and c.name == prefix + c.parameter)
    return sorted(found, key=lambda control: control.order)


def make(source: Any, script: Any) -> None:
    """Give each parameter of a loaded material or kernel a control."""
    prefix = _prefix(source)
    wanted = {prefix + each.name: each for each in _control_specs(source, script)}
    for control in source.controls:
        if control.name not in wanted:
            control.order = -1
    for order, (key, each) in enumerate(wanted.items()):
        control = source.controls.get(key) or source.controls.add()
        control.name, control.parameter, control.kind = key, each.name, each.kind
        control.order, control.hint = order, each.hint
        if each.kind == NUMBERS:
            # A preset's look must not change with an update of the add-on.
            _make_numbers(control, each.parameter, follow_default=source.kind != "PRESET")
    if is_feed(source):
        from ...edsl.calls.computed import is_image
        from ...edsl.calls.kernel import output_slots

        source.makes_images = any(map(is_image, output_slots(script)))
        names = [slot.name for slot in output_slots(script)]
        source.outputs, source.output = " ".join(names), source.output * (source.output in names)


def is_feed(source: Any) -> bool:
    """Whether it is a kernel whose output a material reads."""
    return hasattr(source, "outputs")


def chosen_inputs(source: Any, script: Any) -> list[Any]:
    """The slots of a material's or a feed's inputs that have a control."""
    from ...edsl.calls.computed import is_of_mesh
    from ...edsl.calls.kernel import input_slots

    return [slot for slot in input_slots(script) if not (is_feed(source) and is_of_mesh(slot))]


def numbers(source: Any, script: Any) -> dict[str, Any]:
    """The values that need nothing from the scene. One that no longer fits is left out."""
    from ...loading.values import parse_value

    found, stored = {}, by_parameter(source)
    for parameter in script.parameters:
        control = stored.get(parameter.name)
        if control is None:
            continue
        if control.kind == JSON and control.text.strip():
            found[parameter.name] = parse_value(parameter, control.text)
        elif control.kind == NUMBERS and _is_numbers(parameter):
            value = _fitted(control.get(VALUE), parameter)
            if value is not None:
                found[parameter.name] = value
    return found


def picked(source: Any) -> dict[str, str]:
    """The name of what each picker holds; empty if nothing."""
    names = {}
    for control in in_use(source):
        if control.kind in (IMAGE, OBJECT):
            names[control.parameter] = getattr(getattr(control, control.kind.lower()), "name", "")
        elif control.kind in (ATTRIBUTE_NAME, IMAGE_NAME):
            names[control.parameter] = control.text
    return names


def state(source: Any) -> list[Any]:
    """Plain data that differs whenever the values would. It needs no script."""
    found: list[Any] = [(source.output, source.size)] if is_feed(source) else []
    for control in in_use(source):
        obj, image = control.object, control.image
        matrix = obj and [tuple(row) for row in obj.matrix_world]
        # To 32 bits, which is all that a keyframe keeps.
        value = [f"{number:.6g}" for number in _listed(control.get(VALUE, 0))]
        found.append((control.parameter, value, control.text, image and image.name_full, matrix))
    return found


def assign(source: Any, given: Mapping[str, Any]) -> None:
    """Set controls, by their parameters' names: to numbers, or to a picker's datablock or name."""
    stored = by_parameter(source)
    for name, value in given.items():
        control = stored[name]
        if getattr(control, "uses_kernel", False):
            control.uses_kernel = False
        if control.kind == NUMBERS:
            _set(control, value)
        elif control.kind == ARRAY:
            control.object, control.text = value
        elif control.kind in (IMAGE, OBJECT):
            setattr(control, control.kind.lower(), value)
        else:
            control.text = json.dumps(value) if control.kind == JSON else value
    source.id_data.update_tag()


def copy(source: Any, target: Any) -> None:
    """Give another stored source the same script and values. It allows nothing."""
    for name in ("preset_name", "text", "filepath", "entry", "kind"):
        setattr(target, name, getattr(source, name))
    stored = by_parameter(source)
    for control in in_use(target):
        if other := stored.get(control.parameter):
            control.text, control.image, control.object = other.text, other.image, other.object
            copy_kernel(other, control)
            if control.kind == other.kind == NUMBERS:
                _set(control, other[VALUE])


def copy_kernel(holder: Any, target: Any) -> None:
    """That which feeds a control, a layer or a mask."""
    if hasattr(holder, "kernel") and holder.is_property_set("kernel"):
        copy(holder.kernel, target.kernel)
        target.kernel.output, target.kernel.size = holder.kernel.output, holder.kernel.size
    if getattr(holder, "uses_kernel", False) != getattr(target, "uses_kernel", False):
        target.uses_kernel = holder.uses_kernel


def reset(source: Any) -> None:
    """Give all numbers their defaults."""
    for control in in_use(source):
        if control.kind == NUMBERS:
            _set(control, control.id_properties_ui(VALUE).as_dict()["default"])
        elif control.kind == JSON:
            control.text = ""
    source.id_data.update_tag()


def _prefix(source: Any) -> str:
    """Each preset keeps values of its own. Scripts share theirs, and so may be moved or renamed."""
    return f"{source.preset_name}." if source.kind == "PRESET" else ""


def by_parameter(source: Any) -> dict[str, Any]:
    """The controls in use."""
    return {control.parameter: control for control in in_use(source)}


def _control_specs(source: Any, script: Any) -> Iterator[_ControlSpec]:
    from ...edsl.calls.computed import is_from_scene
    from ...loading.values import image_slots
    from . import scene_inputs

    parameters = script.parameters
    if source.defines == "kernel":
        parameters = [each for each in parameters if not is_from_scene(each)]
    if source.defines == "kernel" and not is_feed(source):
        from ..kernels.ports import pickers

        for picker in pickers(script):
            image = IMAGE_NAME if picker.is_output else IMAGE
            kind = {"attribute": ATTRIBUTE_NAME, "image": image, "object": OBJECT}[picker.kind]
            yield _ControlSpec(picker.name, kind, hint=picker.default)
    else:
        for slot in chosen_inputs(source, script):
            yield _ControlSpec(
                slot.name, IMAGE if slot.name in image_slots(script) else ARRAY, hint=slot.name
            )
    for each in parameters:
        if _is_numbers(each):
            yield _ControlSpec(each.name, NUMBERS, each)
        elif scene_inputs.takes_object(each):
            yield _ControlSpec(each.name, OBJECT)
        else:
            yield _ControlSpec(each.name, JSON, hint=json.dumps(each.default))


def _is_numbers(parameter: Any) -> bool:
    layout = parameter.layout
    return not layout.fields and len(layout.shape) < 2


def _number_type(parameter: Any) -> Any:
    return {"bool": bool, "i32": int, "u32": int}.get(parameter.layout.scalar, float)


def _limits(parameter: Any) -> tuple[float, float]:
    low, high = _INT_RANGE if _number_type(parameter) is int else (-3e38, 3e38)
    if parameter.layout.scalar == "u32" or parameter.layout.name == "Color":
        low = 0
    low = low if parameter.min is None else max(low, parameter.min)
    return low, high if parameter.max is None else min(high, parameter.max)


def _listed(value: Any) -> list[Any]:
    items = list(value) if hasattr(value, "__len__") else [value]
    return [item for item in items if isinstance(item, int | float)]


def _fitted(value: Any, parameter: Any) -> Any:
    """In the parameter's type and range, which a driver may leave; None if of another length."""
    kind, shape, (low, high) = _number_type(parameter), parameter.layout.shape, _limits(parameter)
    items = _listed(value)
    if len(items) != (shape[0] if shape else 1):
        return None
    items = [min(max(low, item), high) for item in items]
    items = [kind(round(item) if kind is int else item) for item in items]
    return tuple(items) if shape else items[0]


def _set(control: Any, value: Any) -> None:
    if hasattr(value, "__len__"):
        control[VALUE][:] = list(value)  # in place, which keeps its range and tooltip
    else:
        control[VALUE] = value


def _make_numbers(control: Any, parameter: Any, follow_default: bool) -> None:
    kind, layout = _number_type(parameter), parameter.layout
    zeros = [0] * layout.shape[0] if layout.shape else 0
    default = _fitted(zeros if parameter.default is None else parameter.default, parameter)
    value = _fitted(control.get(VALUE), parameter)
    if value is not None and follow_default:
        earlier = control.id_properties_ui(VALUE).as_dict().get("default")
        value = None if _fitted(earlier, parameter) == value else value
    control.pop(VALUE, None)  # or it would keep its old type
    control[VALUE] = default if value is None else value
    ui: dict[str, Any] = {"description": parameter.description, "default": default}
    if kind is not bool:
        low, high = map(kind, _limits(parameter))
        ui |= {"min": low, "max": high, "soft_min": low, "soft_max": high}
    if layout.name == "Color":
        ui |= {"subtype": "COLOR", "soft_max": min(high, 1.0)}
    elif kind is float:
        size = max(map(abs, _listed(default))) or 1.0
        ui |= {"step": min(max(size, 0.01), 100.0), "precision": 3 if size >= 0.01 else 5}
        if high - low <= 2 and not layout.shape:
            ui["subtype"] = "FACTOR"
    control.id_properties_ui(VALUE).update(**ui)
