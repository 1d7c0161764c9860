"""The document in MaterialX's validator and generators. `make test-live` has its renderer."""

import subprocess

import numpy as np
import pytest
from live_materials import exported, photo, subject_of
from support import mtlx

pytestmark = pytest.mark.bpy

SHADED = """
@material
def shaded(sh, s: Surface, photo: Image, tint: Color = (0.2, 0.4, 0.8), turn: Vec4 = (1, 2, 3, 4)):
    seen = photo.sample(s.position.xy, wrap="mirror").rgb
    return PBR(base_color=tint * seen + noise(s.position * turn.w) * 0.1 + s.position.z * 0.1)
"""


def test_it_is_valid_and_its_glsl_compiles(everything, tmp_path):
    file = exported(everything, "materialx", tmp_path)
    assert mtlx.read(file).validate() == (True, "")
    source = mtlx.generated(file, "Glsl", lambda document: document.getMaterialNodes()[0])
    command = "glslangValidator", "--stdin", "-S", "frag"
    done = subprocess.run(command, input=source.encode(), capture_output=True, check=False)
    assert done.returncode == 0, done.stdout


def test_its_osl_gives_the_materials_values_in_cycles(scene, tmp_path):
    import bpy
    from support.cycles import evaluate, script_node

    pixels = photo()
    pixels[..., 3] = 1
    if bpy.app.version >= (5, 0):  # whose texture() counts rows from the bottom, against OSL's rule
        pixels[2:] = pixels[1::-1]
    subject = subject_of(SHADED, "plane", photo=pixels)
    file = exported(subject, "materialx", tmp_path)
    picture = file.with_name("shaded_photo.png")
    source = f"""
struct textureresource {{ string filename; string colorspace; }};
struct vector4 {{ float x; float y; float z; float w; }};
{file.with_name("shaded_node.osl").read_text()}
shader judged(vector p = 0, output color base = 0) {{
    float metallic, roughness;
    textureresource file = {{"{picture.as_posix()}", ""}};
    shadeloom_shaded(
        color(0.2, 0.4, 0.8), vector4(1, 2, 3, 4), vector(p.x, p.z, -p.y), P, file,
        base, metallic, roughness);
}}"""

    def build(tree, inputs):
        node = script_node(tree, source)
        tree.links.new(inputs["p"], node.inputs["p"])
        return node.outputs["base"]

    points = np.random.default_rng(0).uniform(0, 2, (50, 3)).astype(np.float32)
    wanted = subject.material.shader(points, photo=pixels).base_color
    assert evaluate(build, {"p": points}, osl=True) == pytest.approx(wanted, abs=2e-3)


def test_materials_without_a_latin_letter_share_a_document_and_large_seeds_fit(tmp_path):
    code = """
@material
def speckled(s: Surface, seed: UInt = 4_000_000_000):
    return PBR(roughness=Float(seed % 7) * s.uv.x)
"""
    files = [exported(subject_of(code, "plane", name), "materialx", tmp_path) for name in "木石"]
    document = mtlx.read(files[0])
    mtlx.library().readFromXmlFile(document, str(files[1]))
    is_valid, message = document.validate()
    assert is_valid, message
    assert len(document.getMaterialNodes()) == 2
