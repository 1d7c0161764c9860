"""The sidebar's menu of presets, and controls for their parameters."""

from __future__ import annotations

from functools import cache
from typing import Any

_PREFIX = "parameter_"  # keeps a parameter called `name` apart from the group's own


@cache  # which also keeps the texts alive, as Blender needs
def _items() -> list[tuple[str, str, str]]:
    from ..loading.presets import list_presets

    materials = [preset for preset in list_presets() if preset.kind == "material"]
    return [(preset.name, label(preset.name), preset.description) for preset in materials]


def label(name: str) -> str:
    """A Python name as Blender would show it."""
    return name.replace("_", " ").title()


def menu_items(_settings: Any, _context: Any) -> list[tuple[str, str, str]]:
    """The material presets."""
    return _items()


def chosen_index(settings: Any) -> int:
    """The file stores a name, so that it means the same after presets are added."""
    names = [item[0] for item in _items()]
    return names.index(settings.preset_name) if settings.preset_name in names else 0


def choose_index(settings: Any, index: int) -> None:
    """Store the choice."""
    settings.preset_name = _items()[index][0]


def make_controls(settings: Any) -> None:
    """Give each number, vector and colour of the chosen preset a control. Set values stay."""
    from ..loading.resolve import load_material

    if not (name := settings.preset):
        return
    settings.preset_name = name
    values = _values(settings)
    if values is None:
        values = settings.preset_values.add()
        values.name = name
    wanted = {
        _PREFIX + parameter.name: parameter
        for parameter in load_material(name).parameters
        if parameter.default is not None
        and not parameter.layout.fields
        and len(parameter.layout.shape) < 2
    }
    for key, _ in controls(settings):
        if key not in wanted:
            del values[key]
    for key, parameter in wanted.items():
        _make_control(values, key, parameter)
    values["order"] = " ".join(wanted)


def _make_control(values: Any, key: str, parameter: Any) -> None:
    layout = parameter.layout
    kind = {"bool": bool, "i32": int, "u32": int}.get(layout.scalar, float)
    default = [kind(v) for v in parameter.default] if layout.shape else kind(parameter.default)
    if key not in values or len(_numbers(values[key])) != len(_numbers(default)):
        values[key] = default
    ui: dict[str, Any] = {"description": parameter.description, "default": default}
    if layout.name == "Color":
        ui |= {"subtype": "COLOR", "min": 0.0, "soft_max": 1.0}
    for bound in ("min", "max"):
        if kind is not bool and (limit := getattr(parameter, bound)) is not None:
            ui |= {bound: kind(limit), f"soft_{bound}": kind(limit)}
    values.id_properties_ui(key).update(**ui)


def _values(settings: Any) -> Any:
    return settings.preset_values.get(settings.preset)


def _numbers(value: Any) -> list[Any]:
    return list(value) if hasattr(value, "__len__") else [value]


def controls(settings: Any) -> list[tuple[str, str]]:
    """The key of each control of the chosen preset, and its parameter's name."""
    values = _values(settings)
    keys = values.get("order", "").split() if values is not None else []
    return [(key, key.removeprefix(_PREFIX)) for key in keys if key in values]


def assignments(settings: Any) -> str:
    """The controls as the operators take them: `name=value; name=value`."""
    texts = []
    for key, name in controls(settings):
        # Seven digits undo the rounding to 32 bits, which could put a value past its limit.
        numbers = _numbers(_values(settings)[key])
        parts = (repr(float(f"{n:.7g}")) if isinstance(n, float) else str(n) for n in numbers)
        texts.append(f"{name}={','.join(parts)}")
    return "; ".join(texts)
