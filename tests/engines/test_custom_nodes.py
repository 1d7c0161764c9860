"""The files for Unity and Unreal, wired as their comments say, and drawn on wgpu.

Neither engine runs here. So the mesh is put into each one's axes and UVs as its glTF importer does,
and must then give what the stages' own reading of the .glb gives.
"""

import json
import re
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
from emitted_stages import corners, pixels, preview_camera
from live_materials import EVERYTHING, GRADIENTS, HOSTILE, exported, photo, subject_of
from support.drawing import Draw, draw_all, glslang, thorough

from shadeloom import *
from shadeloom.engines.folder import write_shader
from shadeloom.engines.languages.files import for_programmers
from shadeloom.engines.languages.lit import shaded
from shadeloom.engines.live import make_live
from shadeloom.files.ownership import Origin

SIZE, TIME = 160, 0.75  # so near that the nodes take no mipmap of the masks
POSED = """
from shadeloom.edsl.tracer.inputs import uniform
def posed(p):
    there, back = (uniform(name, Mat4, Mat4()) for name in ("object to world", "world to object"))
    return there.transform_point(p) + back.transform_point(p)
""" + EVERYTHING.replace("s.world_position * 0.1", "(s.world_position + posed(s.position)) * 0.03")
POSED = POSED.replace("height=0.1 *", "normal=normalize(Vec3(s.uv, 1)), height=0.5 *")
PLAIN = GRADIENTS.replace(", unlit=1", "")
PLACED = np.array([(0.6, -1.6, 0, 1), (0.8, 1.2, 0, -2), (0, 0, -1, 0.5), (0, 0, 0, 1)])
DIRECTIONS = ("position", "normal", "world_position", "tangent", "bitangent", "world_normal")
PORTS = "ObjectPosition ObjectNormal WorldPosition Tangent Bitangent WorldNormal".split()
# From glTF's axes and metres.
AXES = {"unity": np.diag([-1, 1, 1, 1]), "unreal": np.diag([100, 100, 100, 1])[[0, 2, 1, 3]]}
SHOWN = (
    "dot(BaseColor, float3(1, 2, 3)) + Metallic + 2 * {roughness}",
    "dot(Emission + SpecularColor + SheenColor, float3(1, 2, 3)) + Clearcoat + AmbientOcclusion",
    "dot(Normal, float3(1, {up}2, 3))",
    "dot(ClearcoatNormal, float3(1, {up}2, 3))",
)


def vertices(model):
    """In glTF's axes, with V up."""
    (matrix, given), to_clip = corners(model), preview_camera(model)[1]
    normal, tangent, turn = given["NORMAL"], given["TANGENT"], np.linalg.inv(matrix[:3, :3])
    world = np.column_stack([given["POSITION"], np.ones(len(normal))]) @ matrix.T
    frame = tangent[:, :3], np.cross(normal, tangent[:, :3]) * tangent[:, 3:], normal
    columns = given["POSITION"], normal, world[:, :3], *(each @ turn for each in frame)
    sets = {f"uv{k[9:]}": each * (1, -1) + (0, 1) for k, each in given.items() if "TEXCOORD" in k}
    return matrix, {"clip": world @ to_clip.T} | dict(zip(DIRECTIONS, columns, strict=True)) | sets


def expected(live, matrix, columns):
    kinds = {name: {2: Vec2, 3: Vec3, 4: Vec4}[each.shape[1]] for name, each in columns.items()}
    both = struct(type("Point", (), {"__annotations__": kinds}))

    @stages.vertex
    def place(point: both):
        return point.clip, point

    @stages.fragment
    def paint(sh, point: both):
        frame = Mat3(point.tangent, point.bitangent, point.world_normal)
        pbr = shaded(live, live.function("hlsl").inputs, point, frame)
        colors = pbr.base_color, pbr.emission + pbr.specular_color + pbr.sheen_color
        sums = (dot(Vec3(each), (1, 2, 3)) for each in (*colors, pbr.normal, pbr.clearcoat_normal))
        return Vec4(*sums) + Vec4(
            pbr.metallic + 2 * pbr.roughness, pbr.clearcoat + pbr.occlusion, 0, 0
        )

    pipeline = stages.emit(place, paint, "hlsl", live.material.values, live.options)
    values = {"scene:model": matrix, "scene:time": TIME, "scene:masks": live.masks.pixels}
    return Draw(pipeline, (SIZE, SIZE), values, columns)


def in_engine(engine, columns):
    axes, found = AXES[engine][:3, :3], {"Clip": columns["clip"]}
    for name, port in zip(DIRECTIONS, PORTS, strict=True):
        found[port] = columns[name] @ (axes if "position" in name else np.sign(axes)).T
    found |= {f"TexCoord{name[2:]}": each for name, each in columns.items() if name[:2] == "uv"}
    if engine == "unreal":  # whose V runs down, and its bitangent with it
        found |= {name: x * (1, -1) + (0, 1) for name, x in found.items() if "TexCoord" in name}
        found["Bitangent"] = -found["Bitangent"]
    return found


def constant(numbers):
    numbers = np.asarray(numbers)
    return f"float{'x'.join(map(str, numbers.shape))}({str(numbers.ravel().tolist())[1:-1]})"


def wired(engine, path, matrix, columns):
    text, is_unity = path.read_text("ascii"), engine == "unity"
    inputs, outputs = re.search(
        r"// Inputs:\n(.*)// \w* ?Outputs:\n(.*?)\n\n", text, re.DOTALL
    ).groups()
    given, pose = in_engine(engine, columns), AXES[engine] @ matrix @ np.linalg.inv(AXES[engine])
    known = {"Time": f"float({TIME})"}
    for name, each in (("ObjectToWorld", pose), ("WorldToObject", np.linalg.inv(pose))):
        known[name] = constant(each)
        known |= {
            name + x: constant(v) for x, v in zip([*"XYZ", "Origin"], each[:3].T, strict=True)
        }
    head, lines, names, samplers = [], [], [], []
    for name, about in re.findall(r"//   (\w+)(?: \(.*?\))?: (.*)", inputs):
        names.append(name)
        if image := re.fullmatch(r'(".*"): sRGB (\w+), uncompressed, (\w+), (\w+)', about):
            texels = pixels(path.parent / json.loads(image[1]), image[2] == "on")
            variables = [(f"{name}Texture" if is_unity else name, ""), (f"{name}Sampler", "")]
            head.append(f"Texture2D {variables[0][0]}; SamplerState {name}Sampler;")
            lines += [f"UnityTexture2D {name} = {{{name}Texture, {name}Sampler}};"] * is_unity
            settings = {"filter": image[3], "wrap": image[4], "parameter": name}
            texels = texels[::-1] if is_unity else texels
            samplers.append(SimpleNamespace(variables=variables, pixels=texels, **settings))
        elif name not in given:
            numbers = re.search(r"set to ([-\d., ]*\d)", about)
            value = known.get(name) or constant(json.loads(f"[{numbers[1]}]")).replace("1(", "(")
            lines.append(f"{value.partition('(')[0]} {name} = {value};")
    results = re.findall(r"//   (\w+) \([A-Za-z ]*(\d?)\)", outputs)
    lines += [f"float{size.strip('1')} {name};" for name, size in results]
    if is_unity:
        function = re.search(r"its Name to (\w+)", text)[1]
        lines.append(f"{function}_float({', '.join([*names, *(name for name, _ in results)])});")
    else:
        lines.append(re.search(r"//   (float3 .*) return BaseColor;", text)[1])
    forms = (
        {"roughness": "(1 - Smoothness)", "up": ""}
        if is_unity
        else {"roughness": "Roughness", "up": "-"}
    )
    lines.append(f"return float4({', '.join(SHOWN).format(**forms)});")
    ports = [f"float{x.shape[1]} {name} : TEXCOORD{k}" for k, (name, x) in enumerate(given.items())]
    source = "\n".join(
        [
            "struct UnityTexture2D { Texture2D tex; SamplerState samplerstate; };",
            *(text, text, *head),  # as two nodes may include it
            f"struct Point {{ {'; '.join(ports)}; }};",
            "Point place(Point p, out float4 clip : SV_Position) { clip = p.Clip; return p; }",
            f"float4 paint({', '.join(ports)}) : SV_Target {{",
            *lines,
            "}",
        ]
    )
    entries = {
        "vertex": source,
        "fragment": source,
        "vertex_entry": "place",
        "fragment_entry": "paint",
    }
    attributes = [SimpleNamespace(field=name) for name in given]
    pipeline = SimpleNamespace(
        target="hlsl", attributes=attributes, uniforms=[], samplers=samplers, **entries
    )
    return Draw(pipeline, (SIZE, SIZE), vertices=given)


def test_two_materials_without_a_latin_letter_can_share_a_graph(tmp_path):
    for name in ("\u6728", "\u77f3"):
        exported(subject_of(PLAIN, "plane", name, photo=photo()), "hlsl", tmp_path)
    head = "struct UnityTexture2D { Texture2D tex; SamplerState samplerstate; };\n"
    for pattern in ("*_unity.hlsl", "*.ush"):
        texts = [path.read_text("ascii") for path in tmp_path.glob(pattern)]
        assert len({re.search(r"#define (\w+)", each)[1] for each in texts}) == 2
        glslang(f"{head}{''.join(texts)}void main() {{}}", "fragment", "main")


@thorough
def test_both_nodes_give_what_the_stages_give(tmp_path):
    subject = subject_of(POSED, "cube", HOSTILE, photo=photo())
    (cube,), paint = subject.scene.instances, np.random.default_rng(1).random((24, 3), np.float32)
    mesh = replace(cube.mesh, attributes={"paint": paint})
    subject.scene.instances = [replace(cube, mesh=mesh, placed=PLACED)]
    live = make_live(subject, 32)
    write_shader(live, "hlsl", tmp_path, Origin("test"))
    matrix, columns = vertices(next(tmp_path.glob("*.glb")))
    files = {"unity": next(tmp_path.glob("*_unity.hlsl")), "unreal": next(tmp_path.glob("*.ush"))}
    draws = [wired(engine, path, matrix, columns) for engine, path in files.items()]
    wanted, *found = draw_all([expected(for_programmers(live), matrix, columns), *draws])
    is_covered = wanted[..., 1] > 0
    assert is_covered.mean() > 0.2 and (np.ptp(wanted[is_covered], axis=0) > 0.5).all()
    for each in found:
        gaps = np.abs(each - wanted)[is_covered]
        assert (gaps < 0.05).mean(axis=0).min() > 0.98, np.percentile(gaps, [50, 90, 98], axis=0)
