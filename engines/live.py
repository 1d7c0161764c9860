"""A subject made ready for any engine: its masks are baked, and its mesh has all that it reads."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..bake.job import Progress, Settings, share_of
from ..edsl.errors import ShadeloomError
from ..edsl.live.function import live_function
from ..edsl.live.interface import ATTRIBUTE, SURFACE, Input, LiveFunction, LiveOptions
from ..edsl.targets.base import Target
from ..geometry.packing import GAP
from ..naming import listed
from ..plan.scene import SceneMaterial
from . import model, probing
from .controls import Control, controls_of, texture_space
from .kernel_outputs import with_kernel_outputs
from .mask_map import MaskMap, all_questions, bake_masks
from .model import GENERATED, MASK_UV, ModelObject, VertexData
from .subject import Subject
from .targets import DEFAULT_MASK_SIZE, LEAST_MASK_SIZE, MOST_MASK_SIZE


@dataclass(eq=False)
class Live:
    """What an engine's writer is given. It may add to the notes and the warnings."""

    material: SceneMaterial
    options: LiveOptions
    # By `Uniform.parameter`. CENTER and SIZE are no uniforms of the function: see feed.py.
    controls: Mapping[str, Control]
    attributes: Mapping[str, VertexData]  # by name; also MASK_UV and GENERATED, if they are there
    masks: MaskMap | None
    model: bytes  # a .glb
    channels: frozenset[str]  # those of PBR that an engine must take from the function
    alpha_mode: str  # glTF's
    is_unlit: bool
    frame_rate: float
    # The present values of the channels that are the same all over.
    factors: Callable[[], Mapping[str, Any]]
    notes: list[str] = field(default_factory=list)
    warnings: list[Any] = field(default_factory=list)

    @property
    def name(self) -> str:
        """As the user wrote it, so it must be quoted wherever it goes."""
        return self.material.name

    @property
    def uv_sets(self) -> list[int]:
        """The numbers of those that hold anything."""
        return sorted({0, *(k for each in self.attributes.values() for k in each.sets)})

    def require_uv_sets(self, most: int, engine: str) -> None:
        """Refuse a material whose attributes need more than the engine has."""
        if self.uv_sets[-1] >= most:
            own = ", ".join(repr(x) for x in self.attributes if x not in (MASK_UV, GENERATED))
            raise ShadeloomError(
                f"{self.name} reads more attributes than {engine} has room for: {own}"
            )

    def function(self, target: str | type[Target], **options: Any) -> LiveFunction:
        """In a language, with some other LiveOptions."""
        return _traced(self.material, target, replace(self.options, **options))


def _traced(worn: SceneMaterial, target: str | type[Target], options: LiveOptions) -> LiveFunction:
    assert worn.shader is not None
    return live_function(worn.shader, target, worn.values, options)


def make_live(
    subject: Subject,
    mask_size: int = DEFAULT_MASK_SIZE,
    backend: str = "wgpu",
    progress: Progress | None = None,
) -> Live:
    """Only masks, kernels, alpha and unlit materials need an adapter."""
    if not LEAST_MASK_SIZE <= mask_size <= MOST_MASK_SIZE:
        sizes = f"from {LEAST_MASK_SIZE} to {MOST_MASK_SIZE}"
        raise ShadeloomError(f"the size of the masks must be {sizes}, not {mask_size}")
    tell = share_of(progress, 0, 1)
    subject = with_kernel_outputs(subject, backend, lambda stage: tell(0.0, stage))
    worn, scene = subject.material, subject.scene
    notes, warnings = [*scene.notes], [*scene.warnings]
    tell(0.0, "Tracing")
    controls = controls_of(subject.controls, notes)
    options = _options(subject, controls)
    function = _traced(worn, "glsl", options)  # What cannot run live is refused before any bake.
    warnings += _check_meshes(subject, function.inputs)
    settings = Settings(mask_size, mask_size, 1, backend=backend)
    settings = replace(settings, time=scene.time, frame=scene.frame)
    objects, masks = _with_masks(subject, function.inputs, settings, tell, warnings)
    names = [each.source for each in function.inputs if each.role == ATTRIBUTE]
    if masks:
        names.append(MASK_UV)
        options = replace(options, mask_distances=masks.distances)
    if (SURFACE, "generated") in {(each.role, each.source) for each in function.inputs}:
        space = texture_space(objects, controls)
        controls |= space
        names += [GENERATED] * (not space)
    layout = model.vertex_layout(objects, names)
    if masks:
        meshes = "the meshes of the .glb" if layout[MASK_UV].first_set else "the mesh's own UVs"
        distances = ", at their present distances" * bool(masks.distances)
        notes.append(f"The masks are baked for {meshes}{distances}")
    probes = (
        probing.probes(subject, settings, tell) if function.channels & {"alpha", "unlit"} else []
    )
    quiet = share_of(None, 0, 1)
    alpha_mode = probing.alpha_mode(probes)
    return Live(
        material=worn,
        options=options,
        controls=controls,
        attributes=layout,
        masks=masks,
        model=model.glb(subject, objects, layout),
        channels=function.channels - {"unlit", "height", *["alpha"] * (alpha_mode == "OPAQUE")}
        | ({"normal"} if "height" in function.channels else set()),
        alpha_mode=alpha_mode,
        is_unlit=any("unlit" in each.features for each in probes[:1]),
        frame_rate=subject.frame_rate,
        factors=lambda: (
            (probes[0] if probes else probing.probe(subject, settings, quiet)).constants
        ),
        notes=notes,
        warnings=warnings,
    )


def _options(subject: Subject, controls: Collection[str]) -> LiveOptions:
    program = subject.material.program
    assert program is not None
    held = {name for each in subject.scene.instances for name in each.mesh.attributes}
    return LiveOptions(
        constants={each.name for each in program.parameters if each.name not in controls},
        absent_attributes=set(program.attributes) - held,
    )


def _with_masks(
    subject: Subject,
    inputs: Sequence[Input],
    settings: Settings,
    tell: Progress,
    warnings: list[Any],
) -> tuple[list[ModelObject], MaskMap | None]:
    submeshes, kinds = model.submeshes_of(subject), [each.mask for each in inputs if each.mask]
    fields = [each.sample for each in inputs if each.sample]
    if not kinds and not fields:
        return [model.model_object(subject, each, None) for each in submeshes], None
    packed = model.mask_uvs(submeshes, settings.width, lambda: tell(0.0, "Unwrapping"))
    if packed.gap < GAP:
        warnings.append("The masks' islands bleed into each other: choose a larger mask size")
    objects = [
        model.model_object(subject, *pair) for pair in zip(submeshes, packed.uv, strict=True)
    ]
    questions = all_questions(kinds, probing.probe(subject, settings, tell).masks) if kinds else []
    parts = [each.part for each in objects]
    return objects, bake_masks(parts, [*questions, *fields], settings, tell)


def _check_meshes(subject: Subject, inputs: Sequence[Input]) -> list[str]:
    name, instances, warnings = subject.material.name, subject.scene.instances, []
    for read in inputs:
        if read.role == ATTRIBUTE:
            bare = [each.name for each in instances if read.source not in each.mesh.attributes]
            what = f"the attribute {read.source!r}"
        elif (read.role, read.source) == (SURFACE, "uv"):
            bare, what = [each.name for each in instances if each.mesh.uv is None], "a UV map"
        else:
            continue
        if bare:
            warnings.append(f"{name} reads {what}, which is missing on {listed(bare)}, and gets 0")
    return warnings
