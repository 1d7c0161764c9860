"""Whatever is done to objects and slots, each face leads back to its own source."""

import random
from pathlib import Path

import bpy
import numpy as np
import pytest
from support.baked_scenes import (
    bake,
    evaluated,
    face_colors,
    face_materials,
    face_sources,
    graded,
    set_red,
    wearing,
)
from support.blender_scenes import baked_image, select, texels
from support.sidebar import plane_with, reopen, settle, source
from support.versions import open_saved_by_4_5

from shadeloom.addon.scripting import assigned
from shadeloom.addon.stored.links import link_of
from shadeloom.addon.watching import stamps

pytestmark = pytest.mark.usefixtures("addon")


class Artist:
    """Each face has the number of its source in an attribute, which no edit here changes."""

    def __init__(self, seed, folder):
        self.random, self.folder, self.saves = random.Random(seed), folder, 0
        materials = [graded(f"Source {number}", number / 4) for number in range(4)]
        for number, material in enumerate(materials):
            material["number"] = number
        for place in range(3):
            first, second = self.random.sample(range(4), 2)
            cube = wearing(materials[first], "cube", location=(4 * place, 0, 0))
            cube.data.materials.append(materials[second])
            cube.data.polygons.foreach_set("material_index", [0, 0, 0, 1, 1, 1])
            wanted = cube.data.attributes.new("wanted", "INT", "FACE")
            wanted.data.foreach_set("value", [first] * 3 + [second] * 3)
        cube.modifiers.new("Array", "ARRAY")
        self.count = 3

    def pick(self, most=1, local=True):
        objects = [each for each in bpy.context.scene.objects if not (local and each.library)]
        chosen = self.random.sample(objects, min(self.random.randint(1, most), len(objects)))
        select(*chosen)
        return chosen

    def bake(self):
        self.pick(3)
        bake(size=48, atlas=self.random.random() < 0.5)

    def switch(self):
        self.pick(3)
        if any(each.shadeloom.materials for each in bpy.context.selected_objects):
            bpy.ops.shadeloom.show(baked=self.random.random() < 0.5)

    def join(self):
        if len(chosen := self.pick(2)) > 1 and chosen[0].data.users == 1:
            bpy.ops.object.join()
            self.count -= 1

    def separate(self):
        (obj,) = self.pick()
        if obj.data.users == 1:
            before = len(bpy.context.scene.objects)
            bpy.ops.mesh.separate(type=self.random.choice(["LOOSE", "MATERIAL"]))
            self.count += len(bpy.context.scene.objects) - before

    def duplicate(self):
        self.pick()
        bpy.ops.object.duplicate(linked=self.random.random() < 0.4)
        self.count += 1

    def make_single_user(self):
        self.pick()
        bpy.ops.object.make_single_user(object=True, obdata=True, material=True)

    def bring_in(self):
        name, path = self.pick()[0].name, self.save(copy=True)
        operator = self.random.choice([bpy.ops.wm.append, bpy.ops.wm.link])
        operator(directory=f"{path}/Object", filename=name)
        self.count += 1

    def rename(self):
        (obj,) = self.pick()
        self.random.choice([obj, obj.active_material or obj]).name = f"Name {self.random.random()}"

    def delete(self):
        if len([each for each in bpy.context.scene.objects if not each.library]) > 1:
            self.pick()
            bpy.ops.object.delete()
            self.count -= 1

    def edit_slots(self):
        (obj,) = self.pick()
        if obj.data.users == 1:
            bpy.ops.object.material_slot_add()
            bpy.ops.object.material_slot_move(direction="UP")
            obj.active_material_index = 0
            bpy.ops.object.material_slot_move(direction="DOWN")
            bpy.ops.object.material_slot_remove_unused()

    def undo(self):
        count = self.count
        bpy.ops.ed.undo_push()
        bpy.ops.ed.undo_push()
        self.random.choice([self.bake, self.join, self.switch])()
        bpy.ops.ed.undo_push()
        bpy.ops.ed.undo()
        self.count = count

    def save(self, copy=False):
        self.saves += 1
        path = str(self.folder / f"{self.saves}.blend")
        bpy.ops.wm.save_as_mainfile(filepath=path, copy=copy)
        return path

    def reopen(self):
        bpy.ops.wm.open_mainfile(filepath=self.save())

    def check(self, done):
        assert len(bpy.context.scene.objects) == self.count, done
        for obj in bpy.context.scene.objects:
            wanted = [each.value for each in evaluated(obj).data.attributes["wanted"].data]
            sources = (link.source if (link := link_of(m)) else m for m in face_materials(obj))
            assert [each["number"] for each in sources] == wanted, done


STEPS = (
    "switch join separate duplicate make_single_user bring_in rename delete edit_slots undo reopen"
)


@pytest.mark.parametrize("seed", range(12))
def test_random_work(seed, tmp_path):
    artist = Artist(seed, tmp_path)
    done = ["bake", *artist.random.choices([*STEPS.split(), "bake", "bake"], k=12)]
    for count, step in enumerate(done, 1):
        getattr(artist, step)()
        artist.check(done[:count])
    local = [each for each in bpy.context.scene.objects if not each.library]
    select(*local)
    bake(size=256)
    artist.check(done)
    for obj in local:
        wanted = np.array([each.value for each in evaluated(obj).data.attributes["wanted"].data])
        assert np.abs(face_colors(obj)[:, 0] - np.take([0, 137, 188, 225], wanted)).max() <= 1
    bpy.ops.shadeloom.show(baked=False)
    artist.check(done)
    assert not any(link_of(each) for obj in local for each in face_materials(obj))


@pytest.mark.parametrize("through_blender", [False, True])
def test_a_single_user_has_a_preset_of_its_own(through_blender):
    first = plane_with("rusty_paint", "wear=0.25")
    bake()
    bpy.ops.object.duplicate()
    if through_blender:
        bpy.ops.object.make_single_user(object=True, obdata=True, material=True)
    else:
        bpy.ops.shadeloom.make_single_user()
    assert (
        source().preset == "rusty_paint" and source().controls["rusty_paint.wear"]["value"] == 0.25
    )
    before = texels(baked_image(first, "base_color"))
    bpy.ops.shadeloom.set_source(material="rusty_paint", values="wear=1")
    bake()
    assert assigned.active_original(first).shadeloom.controls["rusty_paint.wear"]["value"] == 0.25
    assert np.array_equal(texels(baked_image(first, "base_color")), before)
    assert not np.array_equal(texels(baked_image(bpy.context.object, "base_color")), before)


def test_the_bakes_of_the_first_format_keep_their_sources_and_edits(tmp_path):
    """The file was saved once, by the first release in Blender 4.5, and never again."""
    open_saved_by_4_5(Path(__file__).with_name("format_1_bakes.blend"))
    reopen(tmp_path / "migrated.blend")
    objects, materials = bpy.data.objects, bpy.data.materials
    assert sorted(objects.keys()) == ["Arrayed", "Atlas", "Edited", "Scattered"]
    if bpy.app.version[:2] == (4, 5):  # Other versions give nodes other sockets.
        assert not any(map(stamps.is_out_of_date, objects))
    assert face_sources(objects["Atlas"]) == ["A"] * 3 + ["B"] * 3
    assert face_colors(objects["Atlas"])[:, 0].tolist() == [188] * 3 + [255] * 3
    assert face_colors(objects["Arrayed"])[:3, 1].tolist() == [0, 189, 255]
    assert face_sources(objects["Scattered"]) == ["B"] * 6
    assert (face_colors(objects["Scattered"])[:, 0] == 255).all()
    objects["Arrayed"].modifiers["Array"].count = 3
    assert face_sources(objects["Arrayed"]) == ["A"] * 18

    set_red(materials["A"], 0)
    select(*objects)
    settle()
    bake(size=64)
    assert not face_colors(objects["Arrayed"])[:, 0].any()
    edited = objects["Edited"].active_material
    assert edited.name == "Mine" and edited.use_backface_culling
    assert edited.node_tree.nodes["Principled BSDF"].inputs[0].links[0].from_node.type == "INVERT"
    assert (texels(baked_image(objects["Edited"], "base_color"))[:32, :32, :3] == (0, 0, 255)).all()
    bpy.ops.shadeloom.show(baked=False)
    assert [each.name for each in face_materials(objects["Atlas"])] == ["A"] * 3 + ["B"] * 3
