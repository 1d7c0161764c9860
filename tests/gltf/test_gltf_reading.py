import json
from pathlib import Path

import numpy as np
import pytest
from support.models import QUAD, QUAD_NORMALS, QUAD_UV, Builder, Glb

from shadeloom.edsl.errors import ShadeloomError
from shadeloom.gltf.read import open_model
from shadeloom.gltf.save import to_files
from shadeloom.gltf.scene import read_scene


def every_storage():
    """One mesh for each way of storing a quad, under nested transforms."""
    b = Builder()
    view = b.view(np.hstack([QUAD, QUAD_NORMALS]).tobytes(), byteStride=24)
    woven = b.quad()
    woven["attributes"]["POSITION"] = b.accessor(QUAD, bufferView=view)
    woven["attributes"]["NORMAL"] = b.accessor(QUAD_NORMALS, bufferView=view, byteOffset=12)
    b.show(woven, translation=[1, 2, 3], rotation=[0.1, 0.7, 0.1, 0.7], scale=[1, 2, 3])
    sparse = b.quad()
    b.root["accessors"][sparse["attributes"]["POSITION"]]["sparse"] = {
        "count": 1,
        "indices": {"bufferView": b.view(bytes([3])), "componentType": 5121},
        "values": {"bufferView": b.view(np.array([2, 3, 0], "f4").tobytes())},
    }
    b.show(sparse, matrix=[0, 2, 0, 0, -1, 0, 0, 0, 0, 0, 1, 0, 4, 5, 6, 1])
    small = b.quad()
    small["attributes"]["TEXCOORD_0"] = b.accessor((QUAD_UV * 9000).astype("u2"), normalized=True)
    b.show(small)
    b.show({"attributes": b.quad()["attributes"], "mode": 5})
    b.show(b.quad(mode=6) | {"indices": b.accessor(np.array([0, 1, 3, 2], "u1"))})
    bent = (QUAD + np.array([0, 0, 1], "f4") * QUAD[:, :1] * QUAD[:, 1:2])[[0, 1, 2, 2, 1, 3]]
    b.show({"attributes": {"POSITION": b.accessor(bent), "TEXCOORD_0": b.accessor(bent[:, :2])}})
    for index, node in enumerate(b.root["nodes"]):
        node["name"] = f"n{index}"
    b.add("nodes", children=[0, 1, 2], translation=[0, 1, 0], rotation=[0.6, 0, 0, 0.8])
    b.root["scenes"][0]["nodes"] = [3, 4, 5, 6]
    return b


def rows_in_order(rows):
    return rows[np.lexsort(np.round(rows, 2).T)]


def test_geometry_is_what_blender_imports(tmp_path, scene):
    import bpy

    path = every_storage().save(tmp_path / "all.gltf")
    bpy.ops.import_scene.gltf(filepath=str(path))
    instances = read_scene(path)
    assert len(instances) == 6
    for name, mesh, matrix, _ in instances:
        data = scene.objects[name].data
        assert np.allclose(matrix, scene.objects[name].matrix_world, atol=1e-5)
        data.calc_tangents()
        low = np.subtract(data.texspace_location, data.texspace_size)
        theirs = [
            (
                *(point := data.vertices[loop.vertex_index].co),
                *loop.normal,
                *uv.uv,
                *loop.tangent,
                loop.bitangent_sign,
                *((np.array(point) - low) / data.texspace_size / 2),
            )
            for loop, uv in zip(data.loops, data.uv_layers[0].data, strict=True)
        ]
        ours = np.hstack([mesh.positions, mesh.normals, mesh.uv, mesh.tangents, mesh.generated])
        ours = ours[mesh.triangles.ravel()]
        assert np.allclose(rows_in_order(ours), rows_in_order(np.array(theirs)), atol=1e-3), name


def test_attributes_go_by_their_own_names_and_by_blenders(tmp_path):
    b = Builder()
    first, second = b.quad(), b.quad(shift=2)
    first["attributes"] |= {
        "COLOR_0": b.accessor(np.full((4, 4), 51, "u1"), normalized=True),
        "TEXCOORD_1": b.accessor(QUAD_UV / 4),
        "_WEAR": b.accessor(np.arange(4, dtype="f4")),
    }
    b.show(first, second)
    found = read_scene(b.save(tmp_path / "a.gltf"))[0].mesh.attributes
    assert np.allclose(found["COLOR_0"], [[0.2]] * 4 + [[1]] * 4)
    assert found["_WEAR"][:, 0].tolist() == [0, 1, 2, 3, 0, 0, 0, 0]
    assert found["TEXCOORD_1"][:2].tolist() == [[0, 0.75], [0.25, 0.75]]
    assert (found["Color"] == found["COLOR_0"]).all()
    assert (found["UVMap.001"] == found["TEXCOORD_1"]).all()


def test_the_scene_has_gpu_instances_and_nothing_from_other_scenes(tmp_path):
    b = Builder()
    copies = {"attributes": {"TRANSLATION": b.accessor(QUAD)}}
    b.show(b.quad(), scale=[2, 2, 2], extensions={"EXT_mesh_gpu_instancing": copies})
    b.add("scenes", nodes=[b.add("nodes", mesh=0)])
    places = [item.matrix[:3, 3].tolist() for item in read_scene(b.save(tmp_path / "a.gltf"))]
    assert places == [[0, 0, 0], [2, 0, 0], [0, 0, 2], [2, 0, 2]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda r: r.update(extensionsRequired=["KHR_draco_mesh_compression"]), "requires KHR_dra"),
        (lambda r: r["asset"].update(version="1.0"), "glTF 1.0"),
        (lambda r: r.update(asset={"version": "1.0"}, meshes={}), "glTF 1.0"),
        (lambda r: r["asset"].update(version="2.1", minVersion="2.1"), "glTF 2.1"),
        (lambda r: r["accessors"][0].update(count=3.5), "count must be a whole number"),
        (lambda r: r["accessors"][0].update(count=5), "/accessors/0 does not fit its"),
        (lambda r: r["nodes"][0].update(children=[0]), "own ancestor"),
        (lambda r: r["nodes"][0].update(mesh=-1), "/nodes/0/mesh"),
        (lambda r: r["accessors"][0].update(count=10**12), "/accessors/0 does not fit"),
        (lambda r: r["accessors"][1].update(count=3), "one NORMAL for each"),
        (lambda r: r["bufferViews"][0].update(byteLength=10**6), "past the end"),
        (lambda r: r["bufferViews"][3].update(byteOffset=12), "name no vertex"),
        (lambda r: r["buffers"][0].update(uri="gone.bin"), "cannot read .*gone.bin"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, change, message):
    b = Builder()
    b.show(b.quad())
    change(root := b.json())
    (path := tmp_path / "bad.gltf").write_text(json.dumps(root))
    with pytest.raises(ShadeloomError, match=message):
        read_scene(path)


def test_integers_may_be_written_as_decimals(tmp_path):
    path = every_storage().save(tmp_path / "a.gltf")
    plain = to_files(open_model(path), Path("a.glb"))
    root = json.loads(path.read_text())
    for name in ("scenes", "meshes", "accessors", "bufferViews"):
        root[name] = json.loads(json.dumps(root[name]), parse_int=float)
    path.write_text(json.dumps(root))
    assert '"count": 4.0' in path.read_text()
    assert len(read_scene(path)) == 6
    decimal = to_files(open_model(path), Path("a.glb"))
    first, second = (Glb(b"".join(*files.values())) for files in (plain, decimal))
    assert (first.root, first.blob) == (second.root, second.blob)
