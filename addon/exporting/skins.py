"""Whether a glTF skin can pose a mesh as its modifiers do, and what stands in where it cannot.

A skin comes after all else, and blends at most four bones linearly. Blender's stack need not.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

import bpy
import numpy as np

from ...geometry.topology import Array, sums
from .. import current
from ..journal import Journal
from ..scene import evaluate, fcurves, timeline
from ..scene import mesh_arrays as arrays
from ..scene.visibility import reveal
from .options import ExporterOptions
from .staged import Staged

MOST_SAMPLES = 32  # frames that become morph targets
_JOINTS = 4  # for a vertex
_EXACT, _CLOSE = 0.001, 0.02  # of the diagonal of a mesh
_COPYING = {"MIRROR", "ARRAY", "SCREW", "REMESH", "SKIN"}  # whose faces follow no weights
_FOLLOWING = {"SUBSURF", "WEIGHTED_NORMAL", "TRIANGULATE", "EDGE_SPLIT", "PARTICLE_SYSTEM"}


class Posing(Enum):
    """How a mesh gets its pose in the file."""

    SKIN = "skin"  # or it has no armature
    FROZEN = "frozen"
    SAMPLED = "sampled"  # as morph targets, one for each of some frames


@dataclass
class Fit:
    """What `fit_skin` has decided."""

    posing: Posing = Posing.SKIN
    correction: Array | None = None  # offsets at rest, after which the skin gives the very pose
    frames: dict[float, Array] = field(default_factory=dict)  # the vertices at each
    clip: str = ""  # the name of the animation that those are from


def has_deforming_parent(obj: Any) -> bool:
    return bool(obj.parent and obj.parent_type in ("ARMATURE", "LATTICE"))


def needs_checking(obj: Any, options: ExporterOptions) -> bool:
    """Whether the exporter alone may pose a mesh wrongly."""
    every = [each for each in obj.modifiers if each.type == "ARMATURE" and each.object]
    is_odd = any(_is_unusual(each) or each.object in options.omitted for each in every)
    return len(every) > 1 or is_odd or has_deforming_parent(obj)


def bring_rigs(objects: Sequence[Any], journal: Journal) -> list[Any]:
    """Show the armatures that pose these objects. Artists often hide those from renders."""
    scene, shown = current.context().scene, set(objects)
    wanted = dict.fromkeys(each.object for obj in objects for each in _armatures(obj))
    rigs = [rig for rig in wanted if rig not in shown and scene.objects.get(rig.name) == rig]
    for rig in rigs:
        journal.set(rig, "hide_render", False)
        if scene.collection not in rig.users_collection:
            journal.link(rig, scene.collection)
    if rigs:
        current.context().view_layer.update()
        reveal(rigs, journal)
    return rigs


def keeps_unkeyed_bones() -> bool:
    """Whether bones without keys can keep their pose. With spare actions, they would get theirs."""
    rigs = (obj.animation_data for obj in current.context().scene.objects if obj.type == "ARMATURE")
    playing = {each.action for each in rigs if each}
    others = (action for action in bpy.data.actions if action not in playing)
    paths = (curve.data_path for action in others for curve in fcurves.action_curves(action))
    return not any(path.startswith("pose.") for path in paths)


def switch_off(obj: Any, journal: Journal) -> None:
    """Take an object's armatures out of its stack."""
    for modifier in _armatures(obj):
        journal.set(modifier, "show_viewport", False)


def fit_skin(obj: Any, options: ExporterOptions, warnings: list[Any]) -> Fit:
    """Render settings must be in use."""
    armatures = _armatures(obj)
    if obj.type != "MESH" or not armatures:
        return Fit(Posing.SKIN if obj.type == "MESH" else Posing.FROZEN)
    rig = armatures[-1].object
    if not options.has_skins or rig in options.omitted:
        return Fit(Posing.SKIN if options.is_at_rest and options.has_skins else Posing.FROZEN)
    stack = [each for each in obj.modifiers if each.show_viewport]
    later = {each.type for each in stack[stack.index(armatures[0]) + 1 :]}
    is_animated = options.has_animations and any(_is_animated(each.object) for each in armatures)
    is_foreign = bool(later & (_COPYING | {"ARMATURE"})) or not armatures[-1].use_vertex_groups
    is_usual = not any(map(_is_unusual, armatures)) and not later - (
        _FOLLOWING if is_animated else set()
    )
    if is_usual or (not is_animated and (options.is_at_rest or _is_at_rest(armatures))):
        return Fit()
    skin = _Skin(obj, rig)
    if is_animated and is_foreign:
        return _sampled(obj, rig, skin, warnings)
    offsets = skin.error()
    if skin.is_within(offsets, _CLOSE if is_animated else _EXACT):
        return Fit()
    if is_animated:
        warnings.append(
            f"{obj.name}: glTF's skins bend in a simpler way, so its poses differ a little"
        )
        return Fit()
    if offsets is None or is_foreign:
        warnings.append(f"{obj.name}: no skin can follow its modifiers, so it is exported as posed")
        return Fit(Posing.FROZEN)
    return Fit(correction=(np.linalg.pinv(skin.matrices()[:, :, :3]) @ offsets[..., None])[..., 0])


def add_keys(mesh: Any, fit: Fit, staged: Staged, journal: Journal) -> None:
    """Give a temporary mesh the shape keys that its fit calls for."""
    basis = arrays.positions(mesh) if fit.frames or fit.correction is not None else np.zeros(0)
    if fit.correction is not None and fit.correction.shape == basis.shape:
        _add_key(mesh, "Pose", basis + fit.correction).value = 1
    times = list(fit.frames)
    for index, (frame, points) in enumerate(fit.frames.items()):
        key = _add_key(mesh, f"Frame {frame:g}", points)
        for at in times[max(index - 1, 0) : index + 2]:
            key.value = at == frame
            key.keyframe_insert("value", frame=at)
        key.value = 0
    if fit.frames:
        animation = mesh.shape_keys.animation_data
        staged.add_clip(journal.own(animation.action), fit.clip)
        for point in (p for curve in fcurves.curves(animation) for p in curve.keyframe_points):
            point.interpolation = "LINEAR"


def _add_key(mesh: Any, name: str, points: Array) -> Any:
    with Journal() as scratch:
        holder: Any = scratch.own(bpy.data.objects.new(name, mesh))
        if not mesh.shape_keys:
            holder.shape_key_add(name="Basis")
        key = holder.shape_key_add(name=name, from_mix=False)
    key.data.foreach_set("co", points.astype(np.float32).ravel())
    return key


def _armatures(obj: Any) -> list[Any]:
    return [m for m in evaluate.render_modifiers(obj) if m.type == "ARMATURE" and m.object]


def _is_unusual(modifier: Any) -> bool:
    blends_otherwise = modifier.use_deform_preserve_volume or modifier.use_bone_envelopes
    is_partial = modifier.vertex_group or not (modifier.use_vertex_groups and modifier.show_render)
    bones = modifier.object.data.bones
    return bool(blends_otherwise or is_partial or any(bone.bbone_segments > 1 for bone in bones))


def _is_animated(rig: Any) -> bool:
    animation = rig.animation_data
    return bool(animation and (animation.action or len(animation.nla_tracks)))


def _is_at_rest(armatures: Sequence[Any]) -> bool:
    bones = (bone for each in armatures for bone in each.object.pose.bones)
    return all(np.allclose(bone.matrix_channel, np.eye(4), atol=1e-5) for bone in bones)


def _sampled(obj: Any, rig: Any, skin: _Skin, warnings: list[Any]) -> Fit:
    scene, action = current.context().scene, rig.animation_data and rig.animation_data.action
    first, last = action.frame_range if action else (scene.frame_start, scene.frame_end)
    frames = {*np.linspace(first, last, MOST_SAMPLES - 1).round().astype(int).tolist()}
    frames |= {scene.frame_current} if first <= scene.frame_current <= last else set()
    count, shapes, is_close = len(evaluate.evaluated_positions(obj)), {}, True
    with Journal() as journal:
        timeline.come_back(journal)
        for frame in sorted(frames):
            timeline.go_to(frame)
            shapes[float(frame)] = evaluate.evaluated_positions(obj)
            is_close = is_close and skin.is_within(skin.error(), _CLOSE)
    if is_close:
        return Fit()
    if any(len(points) != count for points in shapes.values()):
        warnings.append(f"{obj.name}: its faces change as it moves, so it is exported as posed")
        return Fit(Posing.FROZEN)
    warnings.append(
        f"{obj.name}: no skin can follow its modifiers, so {len(shapes)} frames of its present"
        " animation become morph targets. Put the Armature modifier last to keep the skin"
    )
    return Fit(Posing.SAMPLED, frames=shapes, clip=action.name if action else rig.name)


class _Skin:
    """An object as a viewer would pose it."""

    def __init__(self, obj: Any, rig: Any) -> None:
        self._obj, self._rig = obj, rig
        with Journal() as journal:
            switch_off(obj, journal)
            mesh = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
            self._count = len(mesh.vertices)
            vertices, groups, weights = arrays.group_weights(mesh)
        bones = np.array([*(rig.pose.bones.find(each.name) for each in obj.vertex_groups), -1])
        bones = bones[groups.clip(0, len(bones) - 1)]
        order = np.lexsort((-weights, vertices))
        order = order[(bones[order] >= 0) & (weights[order] > 0)]
        order = order[np.arange(len(order)) - np.searchsorted(*[vertices[order]] * 2) < _JOINTS]
        self._vertices, self._bones = vertices[order], bones[order]
        totals = np.bincount(self._vertices, weights[order], self._count)
        self._weights, self._is_loose = weights[order] / totals[self._vertices], totals == 0

    def matrices(self) -> Array:
        """For each vertex, as (3, 4) in the object's space."""
        to_rig = np.array(self._rig.matrix_world.inverted_safe() @ self._obj.matrix_world)
        poses = np.array([bone.matrix_channel for bone in self._rig.pose.bones]).reshape(-1, 4, 4)
        rows = (np.linalg.pinv(to_rig) @ poses @ to_rig)[:, :3].reshape(-1, 12)
        weighted = rows[self._bones] * self._weights[:, None]
        blended = sums(weighted, self._vertices, self._count).reshape(-1, 3, 4)
        blended[self._is_loose] = np.eye(3, 4)
        return blended

    def error(self) -> Array | None:
        """From where the skin puts each vertex to where it is. None if the vertices differ."""
        shown = evaluate.evaluated_positions(self._obj)
        with Journal() as journal:
            switch_off(self._obj, journal)
            rest = evaluate.evaluated_positions(self._obj)
        if not len(shown) == len(rest) == self._count:
            return None
        matrices = self.matrices()
        return np.asarray(
            shown - (matrices[:, :, :3] @ rest[..., None])[..., 0] - matrices[:, :, 3]
        )

    def is_within(self, error: Array | None, share: float) -> bool:
        size = np.linalg.norm(np.ptp(np.array(self._obj.bound_box), axis=0))
        return error is not None and np.linalg.norm(error, axis=1).max(initial=0) <= share * size
