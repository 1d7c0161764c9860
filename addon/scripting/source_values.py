"""A stored source's values, with its images, objects and kernels: reading and setting them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ...edsl.errors import ShadeloomError
from .. import presets
from ..journal import is_editable
from . import assigned, controls, feeds, sources


def trace(material: Any) -> tuple[Any, dict[str, Any]]:
    """For a material that has a source: the script's Material, and its values."""
    script = assigned.load(source := assigned.source_of(material))
    return script, read(source, script)


def read(source: Any, script: Any) -> dict[str, Any]:
    """What the controls give a material's parameters, at the current frame."""
    from ...loading.values import image_slots
    from ..kernels.object_inputs import read_input
    from . import scene_inputs

    found, stored, images = (
        controls.numbers(source, script),
        controls.by_parameter(source),
        image_slots(script),
    )
    for slot in controls.chosen_inputs(source, script):
        name, control = slot.name, stored.get(slot.name)
        if control and (feed := feeds.feed_of(control)):
            found |= read_feed(feed, name)
        elif control and name in images and control.image:
            found[name] = scene_inputs.image_texels(control.image, images[name])
        elif control and name not in images and control.object:
            found[name] = read_input(slot, control.object, control.text)
        elif name in images or not (controls.is_feed(source) and _may_be_attribute(slot)):
            what = "an image" if name in images else "an object"
            raise ShadeloomError(f"{source.id_data.name}: choose {what} for '{name}'")
    for parameter in filter(scene_inputs.takes_object, script.parameters):
        if obj := getattr(stored.get(parameter.name), "object", None):
            found[parameter.name] = scene_inputs.object_matrix(obj)
    return found


def _may_be_attribute(slot: Any) -> bool:
    from ...edsl.types.buffers import Buffer, split_annotation
    from ...loading.feeds import POINTS

    return split_annotation(slot.annotation)[0] is Buffer and slot.name != POINTS


def read_feed(source: Any, name: str) -> dict[str, Any]:
    """The values that give the input of that name a stored kernel's output."""
    from ...edsl.tracer.feed import Feed, make_feed

    kernel, side = assigned.load(source), source.size
    feed = Feed(kernel, assigned.spec_of(source), source.output, (side, side) if side else None)
    return make_feed(name, feed, read(source, kernel))


def store(source: Any, given: Mapping[str, Any]) -> None:
    """As `controls.assign`, where an input may also be given a Feed."""
    from ...edsl.tracer.feed import Feed

    fed = [name for name, value in given.items() if isinstance(value, Feed)]
    controls.assign(source, {k: x for k, x in given.items() if k.partition(".")[0] not in fed})
    for name in (name for name in fed if "." not in name):
        store_feed(controls.by_parameter(source)[name], name, given)


def store_feed(holder: Any, name: str, values: Mapping[str, Any]) -> None:
    """The reverse of `read_feed`, from values that hold datablocks in place of arrays."""
    if not hasattr(holder, "kernel"):
        raise ShadeloomError(f"stored kernels feed each other two deep: join '{name}' in a graph")
    feed, source = values[name], holder.kernel
    if feed.grid and feed.grid[0] != feed.grid[1]:
        raise ShadeloomError(f"a stored kernel makes a square image: give {name}.grid one number")
    assigned.assign(source, feed.source)
    assigned.refresh(source)
    source.output, source.size = feed.output, feed.grid[0] if feed.grid else 0
    own = {key[len(name) + 1 :]: x for key, x in values.items() if key.startswith(f"{name}.")}
    store(source, {**feed.constants, **own})
    if hasattr(holder, "uses_kernel"):
        holder.uses_kernel = True


def assign_material(objects: Sequence[Any], spec: str, values: str = "") -> None:
    """Store a source on each object's active material, which is made if there is none."""
    if values.strip("; ") and not spec:
        raise ShadeloomError("`values` are for a preset or a script: name one in `material`")
    given = checked_values(spec, values) if spec else {}
    objects = [obj for obj in objects if hasattr(obj.data, "materials")]
    if not objects:
        raise ShadeloomError("Select a mesh, a curve or a text")
    for obj in objects:
        owners = (
            [assigned.active_original(obj)] if assigned.active_original(obj) else [obj, obj.data]
        )
        if linked := next((block for block in owners if not is_editable(block)), None):
            raise ShadeloomError(f"{linked.name} is linked from another file: make it local")
    for obj in objects:
        if spec:
            source = (assigned.active_original(obj) or assigned.new_material(obj)).shadeloom
            assigned.assign(source, spec)
            store(source, given)
        elif source := assigned.source_of(assigned.active_original(obj)):
            source.kind = "NODES"


def checked_values(spec: str, values: str) -> dict[str, Any]:
    """For the controls of a source that is about to be stored."""
    given = sources.parse_values(sources.material(spec)[0], values, as_datablocks=True)
    if sources.locate(spec)[0] is None and spec not in presets.files():
        raise ShadeloomError(f"a preset is stored by its name alone, not as '{spec}'")
    return given
