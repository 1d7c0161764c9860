"""The module and its page, in Chromium. `make test-live` compares every preset."""

import io
import json
from dataclasses import replace

import numpy as np
import pytest
from live_materials import HOSTILE, exported, subject_of
from PIL import Image
from support.browser import THREE
from support.live_three import agreement, assert_alike, floats, on_the_grid

from shadeloom.bake.job import Settings
from shadeloom.gltf.bake import Model

RIPPLES = """
@material
def ripples(sh, s: Surface, tint: Color = (0.8, 0.3, 0.1), holes: Float = param(0, min=0, max=1)):
    return PBR(
        base_color=tint * (0.6 + 0.4 * s.uv.y),
        roughness=0.4,
        height=0.04 * sin(8 * s.position.z + 3 * s.position.x),
        alpha=Float(s.position.z > 2.2 * holes - 1.1),
    )
"""
SIZE = 64


def test_every_input_and_channel_is_as_in_a_bake(three, everything, monkeypatch):
    # These masks change so fast that they must be baked for the very points that are drawn.
    monkeypatch.setattr("shadeloom.engines.model.mask_uvs", on_the_grid)
    moved = {"light": (0.2, 1, 0.6), "distance": 0.8, "rings": 5, "position": (0.3, -0.4)}
    channels = three.beside_a_bake(everything, SIZE, moved)
    assert len(assert_alike(channels)) == 11
    for name in channels.keys() - {"anisotropy"}:
        drawn, baked = channels[name]
        assert agreement(drawn[::-1], baked)[0] < 0.95, name


GROWN = """
grow, erode = load_kernel("reaction_diffusion"), load_kernel("erosion")
@material
def grown(sh, s: Surface, feed: Float = 0.037, gain: Float = 1.0):
    maze = computed(grow, grid=16, cells=16, steps=40, feed=feed)
    return PBR(roughness=gain * computed(erode, height=maze, steps=9).eroded.sample(s.uv))
"""


def test_a_kernels_image_is_drawn_as_it_is_baked(three):
    subject = subject_of(GROWN, "plane", feed=0.05)
    channels = three.beside_a_bake(subject, SIZE, {"gain": 0.8})
    assert len(assert_alike(channels)) == 1 and np.ptp(channels["roughness"][0]) > 50
    live = three.export(subject)[0]
    assert list(live.controls) == ["gain"] and "do not follow feed" in live.notes[0]


STAINED = """
@kernel
def fill(sh, matrix_world: Mat4, stain: OutputField[Vec2], depth: Float = 1.0):
    sh.at = stain.center(thread_position())
    stain[thread_position()] = Vec2(sh.at.x * depth, sh.at.y**2 + matrix_world[2].w)
@material
def stained(sh, s: Surface, depth: Float = 0.1, gain: Float = 1.0):
    stain = computed(fill, grid=(8, 8, 8), stain=EmptyField(8, low=-4, high=4), depth=depth)
    sh.p = s.world_position
    sh.here, sh.own = stain.sample(sh.p), stain.sample(s.position, "cubic")
    color = Color(0.4 + sh.here.x, 0.1 + 0.2 * sh.here.y, 0.5 + sh.own.x)
    return PBR(base_color=gain * color, height=3 * sh.here.x)
"""


def test_each_object_has_its_own_field_from_the_mask_map(three):
    subject = subject_of(STAINED, "plane", depth=0.15)
    first, moved = subject.scene.instances[0], np.eye(4)
    moved[:3, 3] = 1.5, 0, 2
    subject.scene.instances.append(replace(first, key="moved", name="moved", placed=moved))
    channels = three.beside_a_bake(subject, SIZE, {"gain": 0.8})
    assert len(assert_alike(channels)) == 2
    assert np.ptp(channels["base_color"][0], axis=0).min() > 20
    assert np.abs(channels["normal"][0][:, :2] - 127.5).max(axis=1).min() > 30


def test_three_js_lights_it_as_it_does_the_bake(three):
    subject = subject_of(RIPPLES, "sphere")
    live, stem = three.export(subject)
    baked = Model("sphere").bake(subject.material.shader, settings=Settings(256, 128, 1))
    baked.save(three.folder / "baked.glb")
    script = """async ([stem, size]) => {
        const [material, model] = [await materialAt(stem), await modelAt(`${stem}.glb`)];
        const baked = await modelAt("/out/baked.glb");
        const pictures = [baked, material.applyTo(model)].map((x) => lit(x, size));
        const twin = material.clone();
        twin.parameters.holes = 1;
        pictures.push(lit(model, size), lit(twin.applyTo(model), size));
        pictures.push(lit(new THREE.Group(), size));
        const plain = new THREE.Mesh(new THREE.SphereGeometry(1, 64, 32));
        material.isVDown = false;
        return [...pictures, lit(material.applyTo(plain), size)];
    }"""
    pictures = [floats(x, SIZE)[..., :3] for x in three.page.evaluate(script, [stem, SIZE])]
    wanted, drawn, beside_its_twin, cut_away, empty, without_tangents = pictures
    assert live.alpha_mode == "MASK"
    assert np.abs(drawn - wanted).mean() < 0.002 < 0.05 < np.abs(empty - wanted).mean()
    assert np.abs(without_tangents - wanted).mean() < 0.002
    assert (beside_its_twin == drawn).all()
    assert (cut_away == empty).all()  # and so is its shadow
    with pytest.raises(Exception, match="holes takes a Float"):
        three.page.evaluate("async (x) => ((await materialAt(x)).parameters.holes = 'a')", stem)


def test_materials_without_a_latin_letter_keep_their_own_meshes(three):
    stems = [three.export(subject_of(RIPPLES, "plane", name))[1] for name in "木石"]
    script = """async (stems) => {
        const materials = await Promise.all(stems.map(materialAt)), root = new THREE.Group();
        for (const stem of stems) root.add(await modelAt(`${stem}.glb`));
        for (const each of [...materials, materials[0].clone(), ...materials]) each.applyTo(root);
        return root.getObjectsByProperty("isMesh", true).map((x) => materials.indexOf(x.material));
    }"""
    assert three.page.evaluate(script, stems) == [0, 1]


def test_the_page_opens_from_a_disk_and_its_slider_works(three, tmp_path):
    code = RIPPLES.replace("max=1)", f"max=1, description={HOSTILE!r})")
    file = exported(subject_of(code, "cube", HOSTILE), "three", tmp_path).with_suffix(".html")
    page, errors = three.page.context.browser.new_page(viewport={"width": 700, "height": 200}), []
    page.on("pageerror", errors.append)
    fetched = set()

    def from_the_installed_copy(route):
        _, found, rest = route.request.url.partition("/three@0.188.0/")
        assert found
        fetched.add(route.request.url)
        route.fulfill(path=THREE / rest, headers={"Access-Control-Allow-Origin": "*"})

    def orange():
        page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
        pixels = np.asarray(Image.open(io.BytesIO(page.locator("canvas").screenshot())), int)
        return np.mean(pixels[..., 0] > pixels[..., 2] + 40)

    page.route(lambda url: url.startswith("http"), from_the_installed_copy)
    page.set_default_timeout(90_000)
    page.goto(file.as_uri())
    page.get_by_text("Drag to turn").wait_for()
    # Chromium has checked each of these against its hash.
    assert (
        fetched == json.loads(page.locator("[type=importmap]").text_content())["integrity"].keys()
    )
    assert page.locator("h1").text_content() == HOSTILE
    assert page.locator("label").last.get_attribute("title") == HOSTILE
    assert orange() > 0.1
    page.locator("input[type=range][name=holes]").fill("1")
    assert orange() == 0
    assert not errors
    page.close()
