"""Plans a scene, and runs the plan, on any thread. `progress` stops it by raising."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..files.png import store_png
from ..geometry.uv_check import FIRST_TILE
from ..plan.mesh_maps import with_id_colors
from ..plan.options import PlanOptions
from ..plan.plan import Plan, Route, TextureSet
from ..plan.planner import make_plan
from ..plan.report import describe
from ..plan.scene import Scene
from ..runtime import loops
from ..runtime.device import get_device
from .baker import bake
from .copies import vary
from .displacement import displace
from .image_maps import bake_image_maps, without
from .job import Progress, Settings, share_of
from .maps import ALPHA_MODES, Maps
from .memory_check import check_memory
from .mesh_maps.baker import MeshMapBaker, with_mesh_maps
from .mesh_maps.light import LightBaker
from .painting import carry, overlay
from .parts import Parts
from .probe import Prober
from .result import BakedSet, BakeResult
from .shading.shadings import own_program
from .texels import agree
from .vertex_colors import channel_colors, for_gltf
from .vertices import bake_vertices

_FLAT_SIZE = 16, 16  # of the maps that a folder gets for factors, if no size was asked for
_DRAFT_MARGIN = 4
_SAMPLES_A_SET, _MOST_ADDED_SAMPLES = 2**23, 32  # Small maps with grain can afford more.
_BAKING_SHARE = 0.8  # of a set's time; encoding takes the rest

# Bakes the sets that only Cycles can, and gives their maps by tile.
Cycles = Callable[[Plan, Sequence[TextureSet]], Mapping[TextureSet, dict[int, Maps]]]


class Executor:
    """Of `settings`, the size does not count: the plan has each set's."""

    def __init__(self, scene: Scene, settings: Settings, progress: Progress | None = None) -> None:
        self._progress = share_of(progress, 0, 1)
        self._settings = replace(settings, frame=scene.frame, time=scene.time)
        scene = vary(scene, self._settings, self._progress)
        self._scene = displace(scene, self._settings, self._progress)
        self._prober = Prober(self._scene, self._settings, self._progress)

    def compile_ahead(self) -> None:
        """For maps: has the materials compile side by side, while the rest are traced."""
        device = get_device(self._settings.backend)
        worn = (m for each in self._scene.instances if not each.high for m in each.slots_of)
        distinct = {each.program.key: each for each in worn if each.program}
        for each in distinct.values() if len(distinct) > 1 else ():
            assert each.shader is not None
            self._progress(0.0, f"Tracing {each.name}")
            program = own_program(each.shader, each.values, device.target, self._settings)
            loops.compile_ahead(device, program)

    def plan(self, options: PlanOptions, first: Plan | None = None) -> Plan:
        """`first` is the plan of the first frame of a range."""
        scene = with_id_colors(self._scene) if "id" in options.mesh_maps.names else self._scene
        options = replace(options, is_filtered=self._settings.samples > 1)
        return make_plan(
            scene, options, self._prober, first, lambda stage: self._progress(0.0, stage)
        )

    def describe(self, plan: Plan) -> dict[str, Any]:
        """The plan for a user, as plain JSON."""
        return describe(plan, self._prober)

    def run(self, plan: Plan, cycles: Cycles | None = None, *, encode: bool = False) -> BakeResult:
        """With `encode`, each set gets its PNG files."""

        def sized(texture: TextureSet) -> Settings:
            return replace(self._sized(texture), for_png=encode or self._settings.for_png)

        return self._run(plan, sized, cycles, Maps.to_png if encode else None)

    def add_mesh_maps(self, result: BakeResult, light: LightBaker | None = None) -> None:
        """Those of its plan's options, to each set of a bake for a folder."""
        baker = MeshMapBaker(result.plan, self._settings)
        for texture, by_name in baker.run(self._progress, light).items():
            tiles = result.baked[texture].maps
            for tile, maps in tiles.items():
                tiles[tile] = with_mesh_maps(maps, {name: x[tile] for name, x in by_name.items()})
        result.warnings += baker.warnings

    def draft(self, plan: Plan, most: int) -> BakeResult:
        """For a live preview: `most` texels a side, one sample, and files without compression."""

        def small(texture: TextureSet) -> Settings:
            full = self._sized(texture)
            width, height = (min(side, most) for side in texture.size)
            margin = min(full.margin, _DRAFT_MARGIN)
            return replace(full, width=width, height=height, samples=1, margin=margin)

        def stored(maps: Maps) -> dict[str, bytes]:
            return {name: store_png(maps.images[name]) for name in maps.textured}

        return self._run(plan, small, None, stored)

    def paint(self, plan: Plan, channel: str = "") -> BakeResult:
        """For a plan to vertices: one channel, or else what a glTF file's COLOR_0 should hold."""
        result, parts = BakeResult(plan, list(plan.warnings)), Parts(plan)
        for number, texture in enumerate(plan.sets):
            (submesh,), share = texture.members, 1 / len(plan.sets)
            part, progress = parts.of(submesh), share_of(self._progress, number * share, share)
            values = bake_vertices(part, self._settings, progress)
            colors, maps, mode = for_gltf(values)
            if channel:
                colors = channel_colors(values, channel)
                maps = replace(maps, warnings=values.warnings)
            result.colors[submesh] = colors[part.mesh.triangles]
            result.baked[texture] = BakedSet(texture, {FIRST_TILE: maps}, mode, {FIRST_TILE: {}})
            result.warnings += [f"{texture.name}: {warning}" for warning in maps.warnings]
        return result

    def _sized(self, texture: TextureSet) -> Settings:
        (width, height), samples = texture.size, self._settings.samples
        affordable = min(_SAMPLES_A_SET // (width * height), _MOST_ADDED_SAMPLES)
        if texture.aliases and samples == Settings.samples and affordable >= 4 * samples:
            samples = affordable
        return replace(self._settings, width=width, height=height, samples=samples)

    def _run(
        self,
        plan: Plan,
        settings_of: Callable[[TextureSet], Settings],
        cycles: Cycles | None,
        encode: Callable[[Maps], dict[str, bytes]] | None,
    ) -> BakeResult:
        mapped = [each for each in plan.sets if each.has_maps]
        every = [settings_of(each) for each in mapped for _ in each.tiles]
        check_memory(every, encoded=encode is not None)
        untraced = [each for each in plan.sets if each.route is Route.CYCLES]
        by_cycles = cycles(plan, untraced) if cycles and untraced else {}
        result, parts = BakeResult(plan, list(plan.warnings)), Parts(plan)
        work = {each: each.size[0] * each.size[1] * len(each.tiles) + 1 for each in plan.sets}
        done, total = 0, sum(work.values())
        for texture in plan.sets:
            step = share_of(self._progress, done / total, work[texture] / total)
            if texture.route is Route.FACTORS:
                tiles = {FIRST_TILE: self._flat(texture, plan.options.size or _FLAT_SIZE)}
            elif texture.route is Route.CYCLES:
                tiles = by_cycles[texture]
            else:
                baking = share_of(step, 0, _BAKING_SHARE if encode else 1)
                tiles = _bake_tiles(
                    texture, parts, settings_of(texture), plan.options.for_gltf, baking
                )
            parts.finish(texture)
            warnings = dict.fromkeys(each for maps in tiles.values() for each in maps.warnings)
            result.warnings += [f"{texture.title}: {warning}" for warning in warnings]
            painting = carry(texture, self._settings, share_of(step, _BAKING_SHARE, 0))
            tiles = {tile: overlay(maps, painting, tile) for tile, maps in tiles.items()}
            unused = texture.members[0].material.maps_in_images if texture.has_maps else ()
            tiles = {tile: without(maps, unused) for tile, maps in tiles.items()}
            tiles = agree(tiles) if len(tiles) > 1 else tiles
            mode = max((maps.alpha_mode for maps in tiles.values()), key=ALPHA_MODES.index)
            result.baked[texture] = baked = BakedSet(texture, tiles, mode, painting=painting)
            if encode:
                step(_BAKING_SHARE, f"Encoding {texture.name}")
                baked.files = {tile: encode(maps) for tile, maps in tiles.items()}
            done += work[texture]
        for material in dict.fromkeys(each for worn in plan.submeshes.values() for each in worn):
            for own in (each for each in material.image_maps if each not in result.in_images):
                step = share_of(self._progress, 1, 0, f"{material.name}: ")
                result.in_images[own] = bake_image_maps(own, material.name, self._settings, step)
        return result

    def _flat(self, texture: TextureSet, size: tuple[int, int]) -> Maps:
        """One texel stands for all, and takes no more memory."""
        maps = self._prober.maps(texture.members[:1])

        def spread(image: Any) -> Any:
            return np.broadcast_to(image[0, 0], (*size[::-1], *image.shape[2:]))

        images = {name: spread(image) for name, image in maps.images.items()}
        return replace(
            maps, images=images, height=None if maps.height is None else spread(maps.height)
        )


def _bake_tiles(
    texture: TextureSet, parts: Parts, settings: Settings, for_gltf: bool, progress: Progress
) -> dict[int, Maps]:
    baked, share = {}, 1 / len(texture.tiles)
    keeps_glow = for_gltf and len(texture.tiles) == 1  # Tiles must have one scale.
    for number, tile in enumerate(texture.tiles):
        within = [
            replace(
                parts.in_tile(member, chart, tile),
                has_grain=member in texture.grainy,
                keeps_glow=keeps_glow,
            )
            for member, chart in texture.charts.items()
            if tile in chart.tile_numbers
        ]
        baked[tile] = bake(within, settings, share_of(progress, number * share, share))
    return baked
