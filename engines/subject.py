"""What is exported: a material, the values that stay adjustable, and the meshes that wear it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from ..edsl.calls.material import Material
from ..edsl.program import Parameter
from ..gltf.read import ModelReader, open_model
from ..gltf.scene import naming
from ..plan.scene import Instance, Scene, SceneMaterial, SceneMesh
from ..preview.ball import ball

BALL = "ball"


@dataclass(frozen=True, eq=False)
class Subject:
    """In `scene`, the slots that have other materials are None."""

    material: SceneMaterial
    # By the name of a value: its label as `name`, its present value as `default`, and its range.
    controls: Mapping[str, Parameter]
    scene: Scene
    frame_rate: float = 24.0  # which gives `s.frame` from the engine's time

    def with_values(self, values: Mapping[str, Any]) -> Subject:
        """With other values for some of its controls."""
        worn = replace(self.material, values={**self.material.values, **values})
        controls = {
            name: replace(each, default=values.get(name, each.default))
            for name, each in self.controls.items()
        }
        instances = [
            replace(each, materials=[slot and worn for slot in each.materials])
            for each in self.scene.instances
        ]
        return Subject(worn, controls, replace(self.scene, instances=instances), self.frame_rate)


def own_controls(material: Material, values: Mapping[str, Any]) -> dict[str, Parameter]:
    """Those of a script: its parameters."""
    return {
        each.name: replace(each, default=values.get(each.name, each.default))
        for each in material.parameters
        if not each.fixed
    }


def on_model(
    material: Material,
    values: Mapping[str, Any],
    model: Path | str = BALL,
    trust_paths: bool = False,
) -> tuple[Subject, list[Path]]:
    """A script all over a glTF file, a plain shape or the ball, and the files that were read."""
    worn, controls = SceneMaterial(material.name, material, values), own_controls(material, values)
    if model == BALL:
        shape = ball()
        slots = np.zeros(len(shape.triangles), np.int32)
        points = shape.positions, shape.normals, shape.generated
        mesh = SceneMesh(shape.triangles, *points, slots, shape.uv)
        return Subject(worn, controls, Scene([Instance(None, BALL, mesh, [worn], [BALL])])), []
    with naming(Path(model)):
        document = open_model(model, trust_paths)
        scene = ModelReader(document, (), 0.0).scene(material, values)
    scene.instances = [
        replace(each, materials=[worn] * len(each.materials)) for each in scene.instances
    ]
    return Subject(worn, controls, scene), document.inputs
