"""What a kernel gets from meshes and objects, and what it leaves there."""

import itertools

import bmesh
import bpy
import numpy as np
import pytest
from kernel_scenes import by_nodes, get, link, patch, points, put, shown, weights, world_points
from mathutils import Vector
from numpy.testing import assert_allclose, assert_array_equal
from support.blender_scenes import add, node, select

DOMAINS = ("POINT", "EDGE", "FACE", "CORNER")
RANDOM = np.random.default_rng(5)


def named(name, data_type):
    kind = "GeometryNodeInputNamedAttribute"
    return lambda tree: node(tree, kind, {"Name": name}, data_type=data_type)[0]


@pytest.mark.parametrize(
    ("kernel", "kind", "values"),
    [
        ("vectors", "FLOAT_VECTOR", RANDOM.random((20, 3))),
        ("ints", "INT", RANDOM.integers(-50, 50, 20)),
        ("bools", "BOOLEAN", np.arange(20) % 5 != 3),
    ],
)
def test_domains_convert_as_in_geometry_nodes(run, kernel, kind, values):
    obj = patch()
    for source in DOMAINS:
        put(obj.data, source, kind, source, values)
    for source, target in itertools.product(DOMAINS, repeat=2):
        run(kernel, f"source={source}", domain=target)
        assert (obj.data.attributes["out"].domain, obj.data.attributes["out"].data_type) == (
            target,
            kind,
        )
        expected = by_nodes(obj, named(source, kind), kind, target)
        if (kind, source, target) == ("BOOLEAN", "CORNER", "POINT"):
            expected[8] = False  # It has no corners: Blender 4.5 says false, and 5.2 true.
        assert_allclose(get(obj.data, "out"), expected, atol=1e-6, err_msg=f"{source} {target}")


def test_types_convert_as_in_geometry_nodes(run):
    obj = patch()
    sources = {"FLOAT": (), "INT": (), "BOOLEAN": (), "FLOAT2": (2,), "FLOAT_VECTOR": (3,)}
    sources |= {"FLOAT_COLOR": (4,), "BYTE_COLOR": (4,), "INT8": ()}
    targets = {"floats": "FLOAT", "ints": "INT", "vectors": "FLOAT_VECTOR", "bools": "BOOLEAN"}
    for source, shape in sources.items():
        values = RANDOM.uniform(-3, 5, (10, *shape))
        values = values.astype(int) if "INT" in source else values
        put(obj.data, source, source, "POINT", values > 0 if source == "BOOLEAN" else values)
        for kernel, target in targets.items():
            run(kernel, f"source={source}")
            expected = by_nodes(obj, named(source, target), target, "POINT")
            assert_allclose(get(obj.data, "out"), expected, atol=1e-3, err_msg=f"{source} {target}")


def test_matrices_keep_their_rows(run):
    obj = patch()
    obj.data.attributes.new("m", "FLOAT4X4", "POINT")
    obj.data.attributes["m"].data.foreach_set("value", np.arange(160, dtype="f4"))
    run("matrices", "source=m")
    assert_array_equal(get(obj.data, "out"), get(obj.data, "m"))

    from shadeloom.addon.kernels.mesh_values import attribute_rows

    def translation(tree):
        matrix = named("m", "FLOAT4X4")(tree)
        return node(tree, "FunctionNodeSeparateTransform", {0: matrix})["Translation"]

    expected = by_nodes(obj, translation, "FLOAT_VECTOR", "POINT")
    assert_array_equal(attribute_rows(obj.data.attributes["m"])[:, 3:12:4], expected)


def test_neighbours_on_every_domain(run):
    mesh = bmesh.new()
    mesh.from_mesh((obj := patch()).data)
    loops = [loop for face in mesh.faces for loop in face.loops]
    expected = {
        "POINT": [{e.other_vert(v) for e in v.link_edges} for v in mesh.verts],
        "EDGE": [{o for v in e.verts for o in v.link_edges} - {e} for e in mesh.edges],
        "FACE": [{o for e in f.edges for o in e.link_faces} - {f} for f in mesh.faces],
        "CORNER": [{loop.link_loop_next, loop.link_loop_prev} for loop in loops],
    }
    for domain, sets in expected.items():
        run("neighbour_sums", domain=domain)
        assert get(obj.data, "out").tolist() == [[len(s), sum(o.index for o in s)] for s in sets]
    for domain, rims in {
        "POINT": [v.is_boundary for v in mesh.verts],
        "EDGE": [e.is_boundary for e in mesh.edges],
        "FACE": [any(e.is_boundary for e in f.edges) for f in mesh.faces],
    }.items():
        run("bools", "source=boundary", domain=domain)
        assert get(obj.data, "out").tolist() == rims


def test_a_name_can_say_its_domain(run):
    mesh = patch().data
    run("face_centres")
    assert_allclose(get(mesh, "face_centre"), [face.center for face in mesh.polygons], atol=1e-6)
    assert get(mesh, "point_uses").tolist() == [4, 2, 1, 2, 2, 1, 1, 2, 0, 0]
    run("floats", "source=area", domain="FACE")
    assert_allclose(get(mesh, "out"), [face.area for face in mesh.polygons], atol=1e-6)
    run("vectors", "source=face:normal; out=face:out")
    assert_allclose(get(mesh, "out"), [face.normal for face in mesh.polygons], atol=1e-6)


def test_world_space_under_uneven_and_negative_scale(run):
    obj = add("ico_sphere", subdivisions=1, location=(1, 2, 3), rotation=(0.3, 0.2, 0.1))
    obj.scale = (-1, 2, 0.5)
    run("vectors", "source=world_position")
    assert_allclose(get(obj.data, "out"), world := world_points(obj), atol=1e-6)
    run("vectors", "source=world_normal", domain="FACE")
    for normal, face in zip(get(obj.data, "out"), obj.data.polygons, strict=True):
        heights = (world[list(face.vertices)] - obj.location) @ normal
        assert heights.min() > 0 and np.ptp(heights) < 1e-5
    before = points(obj)
    run("vectors", "source=position; out=world_position")
    assert_allclose(world_points(obj), before, atol=1e-6)


def test_vertex_groups_in_and_out(run):
    obj = patch()
    obj.vertex_groups.new(name="Some; more").add([1, 2], 0.5, "REPLACE")
    obj.vertex_groups.new(name="Old").add([0, 1], 1, "REPLACE")
    run("floats", 'source="Some; more"; out=Old')
    run("floats", "source=group:Old; out=group:New")
    assert weights(obj, "Old") == weights(obj, "New") == [None, 0.5, 0.5, *[None] * 7]
    assert "Old" not in obj.data.attributes


def test_colours_show_and_existing_ones_keep_their_storage(run):
    mesh = add("cube").data
    run("tints", "source=area; out=Paint", domain="FACE")
    assert mesh.color_attributes.active_color.name == mesh.attributes.default_color_name == "Paint"
    assert mesh.attributes["Paint"].domain == "CORNER"
    assert_allclose(get(mesh, "Paint"), [(4, 4, 4, 1)] * 24)
    put(mesh, "Bytes", "BYTE_COLOR", "CORNER", [(0, 0, 0, 0)] * 24)
    put(mesh, "half", "FLOAT", "POINT", [0.5] * 8)
    run("floats", "source=half; out=Bytes")
    assert mesh.attributes["Bytes"].data_type == "BYTE_COLOR"
    assert_allclose(mesh.attributes["Bytes"].data[5].color_srgb, [188 / 255] * 3 + [1], atol=1e-6)
    assert mesh.color_attributes.active_color.name == "Paint"


def test_uv_maps_and_blenders_own_attributes_keep_their_domains(run):
    mesh = add("plane").data
    run("pairs", "source=position; out=uv")
    assert [tuple(uv.uv) for uv in mesh.uv_layers["UVMap"].data] == [
        (-1, -1), (1, -1), (1, 1), (-1, 1),
    ]  # fmt: skip
    run("ints", "source=influence; out=material_index")
    assert mesh.polygons[0].material_index == 1


def test_structs_bind_field_by_field_to_another_object(run):
    balls = add("plane", location=(0, 0, 2))
    put(balls.data, "size", "FLOAT", "POINT", radii := [0.1, 0.5, 0.2, 0.3])
    (obj := patch()).location = (0.3, 0.1, 0)
    run("proximity", "balls=@Plane; balls.radius=size; found.gap=Gap")
    gaps = np.linalg.norm(world_points(obj)[:, None] - world_points(balls), axis=2) - radii
    assert_allclose(get(obj.data, "Gap"), gaps.min(axis=1), atol=1e-6)
    assert_array_equal(get(obj.data, "ball"), gaps.argmin(axis=1))


@pytest.mark.parametrize("hidden", [False, True])
def test_a_bvh_has_modifiers_and_lies_in_the_kernels_space(run, hidden):
    target = add("cube", location=(0.5, 0, -3), rotation=(0.4, 0.1, 0))
    target.scale.x = -2
    target.modifiers.new("Round", "SUBSURF")
    obj = patch()
    obj.location, obj.rotation_euler, obj.scale = (0, 1, 0), (0, 0.5, 0), (2, 2, 2)
    shrink = obj.modifiers.new("Shrink", "SHRINKWRAP")
    shrink.target, target.scale.y, target.scale.z = target, 2, 2
    expected = points(obj)
    obj.modifiers.remove(shrink)
    target.hide_viewport = hidden
    run("snap", "target=Cube")
    assert_allclose(points(obj), expected, atol=1e-4)
    outwards = points(obj) - (obj.matrix_world.inverted() @ target.location)
    assert ((get(obj.data, "facing") * outwards).sum(axis=1) > 0).all()
    assert target.hide_viewport == hidden


def test_instances_and_text_are_surfaces(run):
    collection = bpy.data.collections.new("Things")
    collection.objects.link(bpy.data.objects.new("Text", bpy.data.curves.new("Text", "FONT")))
    collection.objects[0].data.body = "T"
    empty = link(None, "Things")
    empty.instance_type, empty.instance_collection, empty.location.z = "COLLECTION", collection, 7
    obj = patch()
    run("snap", "target=Things")
    assert_allclose(points(obj)[:, 2], 7, atol=1e-5)


def test_a_bvh_of_the_mesh_itself(run):
    obj = add("cube")
    run("thickness", domain="FACE")
    assert_allclose(get(obj.data, "out"), 2 - 1 / 8, atol=1e-6)


def test_parameters_can_follow_objects(run):
    empty = link(None, "Empty")
    empty.location, empty.rotation_euler = (1, 2, 3), (0, 0, 1)
    (obj := patch()).location, obj.scale = (0, 1, 0), (2, 1, 1)
    run("place", "point=@Empty; space=Empty")
    to_own, x = obj.matrix_world.inverted(), Vector((1, 0, 0))
    expected = [to_own @ empty.location, to_own @ empty.matrix_world @ x, obj.matrix_world @ x]
    assert_allclose(get(obj.data, "out")[:3], expected, atol=1e-6)


def test_time_is_that_of_the_scene_time_node(run, scene):
    obj = patch()
    scene.render.fps, scene.render.fps_base = 30, 1.001
    scene.frame_set(45, subframe=0.5)
    run("clock")
    seconds = by_nodes(obj, lambda t: node(t, "GeometryNodeInputSceneTime")[0], "FLOAT", "POINT")
    assert_allclose(get(obj.data, "out")[0], (seconds[0], 45.5), rtol=1e-6)
    run("clock", "time=3")
    assert get(obj.data, "out")[0].tolist() == [3, 45.5]


def test_a_range_of_frames_follows_animation(run, scene):
    target = add("plane", size=50)
    for frame in (1, 2, 3):
        target.location.z = -frame
        target.keyframe_insert("location", frame=frame)
    obj = patch()
    before = points(obj)
    scene.frame_set(9)
    for _ in range(2):
        run("snap", "target=Plane", frames="1-3")
    assert scene.frame_current == 9 and len(obj.data.shape_keys.key_blocks) == 4
    assert_array_equal(points(obj), before)
    for frame in (1, 2, 3):
        scene.frame_set(frame)
        assert_allclose(points(obj), before * (1, 1, 0) - (0, 0, frame), atol=1e-5)
        assert_allclose(get(obj.data, f"facing_000{frame}"), [(0, 0, 1)] * 10, atol=1e-6)


@pytest.mark.parametrize("ranges", [("1-5:2", "1-5"), ("1-5:2", "1-2"), ("1-5", "1-5:4")])
def test_frames_at_another_step_do_not_add_to_the_earlier_ones(run, scene, ranges):
    obj = add("plane")
    for frames in ranges:
        run("lift", "frame=1", frames=frames)
    for frame in range(1, 6):
        scene.frame_set(frame)
        assert_allclose(points(obj)[:, 2], 1, atol=1e-5)


def test_shape_keys_change_as_in_edit_mode(run):
    obj = add("cube")
    start = points(obj)
    obj.shape_key_add(name="Basis")
    for point in (key := obj.shape_key_add(name="Sheared")).data:
        point.co.z += point.co.x
    sheared = np.array([point.co for point in key.data])
    run("lift")
    for key.value, expected in ((0, start), (1, sheared)):
        assert_allclose(points(obj), expected + (0, 0, 1))  # noqa: RUF005
    assert_allclose(get(obj.data, "position"), start + (0, 0, 1))  # noqa: RUF005
    obj.active_shape_key_index = 1
    run("vectors", "source=normal", domain="FACE")
    assert_allclose(get(obj.data, "out"), [f.normal for f in shown(obj).polygons], atol=1e-6)
    run("lift")
    for key.value, expected in ((0, start + (0, 0, 1)), (1, sheared + (0, 0, 2))):  # noqa: RUF005
        assert_allclose(points(obj), expected)


def test_edit_mode_is_kept_with_its_edits_and_limits_the_influence(run):
    other, obj = add("plane"), add("cube")
    select(obj)
    bpy.ops.object.mode_set(mode="EDIT")
    other.select_set(True)
    bpy.ops.mesh.select_all(action="DESELECT")
    bmesh.from_edit_mesh(obj.data).verts.new((0, 0, 5)).select = True
    run("lift")
    assert (obj.mode, other.mode) == ("EDIT", "OBJECT")
    assert [v.co.z for v in bmesh.from_edit_mesh(obj.data).verts] == [-1, 1] * 4 + [6]
    assert not points(other)[:, 2].any()


def test_each_mesh_of_a_selection_runs_once_before_its_modifiers(run, capfd):
    first, second = add("plane"), add("plane")
    second.modifiers.new("More", "SUBSURF")
    others = link(first.data, "Twin"), link(bpy.data.meshes.new("Void"), "Void"), link(None, "Axes")
    select(first, second, *others)
    run("lift")
    assert [get(obj.data, "position")[:, 2].tolist() for obj in (first, second)] == [[1] * 4] * 2
    said = capfd.readouterr().out
    for words in ("Void has no points", "Axes is not a mesh", "shares its mesh", "its modifiers"):
        assert words in said
