"""The ES module in Chromium, against the Python runtime."""

import io
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from bundle_subjects import VALUES, distances_arguments

from shadeloom import FieldData, Int, load_bundle
from shadeloom.runtime.convert import convert
from shadeloom.runtime.device import get_device
from shadeloom.runtime.embedding import Host
from shadeloom.runtime.layouts import to_bytes

pytest.importorskip("playwright")
import PIL.Image
from support import browser

HERE = Path(__file__).parent
ROOT = HERE.parents[1]


@pytest.fixture(scope="module")
def site(shelf, tmp_path_factory):
    """The repository as a user serves it, after installing three.js beside the example."""
    examples = tmp_path_factory.mktemp("examples")
    web = shutil.copytree(
        ROOT / "examples/web",
        examples / "web",
        ignore=shutil.ignore_patterns("node_modules", "bundle"),
    )
    (web / "node_modules").mkdir()
    (web / "node_modules/three").symlink_to(browser.THREE)
    folders = {
        "hosts": ROOT / "hosts",
        "examples": examples,
        "bundles": shelf,
        "old": HERE / "format_1",
    }
    with browser.serving(folders) as address, browser.new_page() as page:
        yield page, address


@pytest.fixture
def script(site):
    """Runs the body of an async function, which sees the module's names and those given."""
    page, address = site
    page.goto(f"{address}/hosts/")

    def run(body, **given):
        given = {k: f"/bundles/{v.name}" if isinstance(v, Path) else v for k, v in given.items()}
        return page.evaluate(
            f"""async ({{{", ".join(given)}}}) => {{
                const {{Host, ShadeloomError, loadBundle}} = await import("/hosts/shadeloom.js");
                const refusal = async (work) => {{
                    try {{ await work(); }} catch (error) {{
                        if (error instanceof ShadeloomError) return error.message;
                        throw error;
                    }}
                }};
                const all = async (host) => Object.fromEntries(await Promise.all(
                    Object.values(host.arrays).map(async (a) => [a.name, [...await a.read()]])));
                {body}
            }}""",
            given,
        )

    return run


def in_python(path, arrays, *frames):
    with Host(path, get_device()) as host:
        host.init(arrays, frames[0])
        for values in frames:
            host.frame(values)
        return {name: array.read() for name, array in host.arrays.items()}


def assert_within_a_code(found, expected):
    assert found.keys() == expected.keys()
    for name, wanted in expected.items():
        tolerance = {"u": 1, "f": 1 / 255, "i": 0, "V": None}[wanted.dtype.kind]
        if tolerance is not None:
            np.testing.assert_allclose(found[name], wanted.ravel(), 0, tolerance, err_msg=name)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("rusty_paint", {"wear": 0.6, "paint": [0.5, 0.1, 0.1]}),
        ("everything", {"stripes": {"tint": [0.2, 0.5, 1], "count": 3, "on": True}}),
    ],
)
def test_a_material_gives_the_maps_that_python_does(script, exported, name, values):
    found = script(
        """const host = await Host.create(await loadBundle(path));
        await host.init({"map:base_color": {shape: [24, 40]}});
        host.frame(values);
        return all(host);""",
        path=exported(name),
        values=values,
    )
    expected = in_python(exported(name), {"map:base_color": (24, 40)}, values)
    assert_within_a_code(found, expected)
    assert expected["map:base_color"][..., 0].std() > 5 and expected["map:normal"][..., 0].std() > 1


@pytest.mark.parametrize("path", ["new", "/old/graph.zip"])
def test_a_graph_gives_what_python_does_frame_after_frame(script, exported, path):
    frames = [{"width": 5}, {"gain": 0.5, "rounds": 1}]
    found = script(
        """const host = await Host.create(await loadBundle(path));
        await host.init({values: new Int32Array(values)}, frames[0]);
        frames.forEach((each) => host.frame(each));
        return all(host);""",
        path=exported("sums") if path == "new" else path,
        values=VALUES.tolist(),
        frames=frames,
    )
    assert_within_a_code(found, in_python(exported("sums"), {"values": VALUES}, *frames))
    assert found["counts"] == [8, 0, 0]


def test_fields_grow_and_run_out_as_in_python(script, exported):
    path = exported("census")
    cells = np.random.default_rng(0).integers(0, 20, (2000, 3))
    words, refusal = script(
        """const run = async (blocks) => {
            const host = await Host.create(await loadBundle(path));
            await host.init({cells: new Int32Array(cells)}, {blocks});
            host.frame();
            return [...await host.arrays.counts.read()];
        };
        return [await run(27), await refusal(() => run(26))];""",
        path=path,
        cells=cells.ravel().tolist(),
    )
    expected = in_python(path, {"cells": cells}, {})["counts"]
    assert np.array_equal(FieldData(np.uint32(words), Int).to_array(), expected.to_array())
    assert expected.to_array().sum() == 3 * len(cells)
    assert "count_cells ran out of blocks: it needs at least 27, and has room for 26" in refusal


def test_a_preset_graph_and_a_kernel_of_structs_run(script, exported):
    arguments, kernel = distances_arguments(), exported("distances", suffix=".zip")
    layout = load_bundle(kernel).program().binding("balls").layout
    pattern, distances = script(
        """const first = await Host.create(await loadBundle(graph));
        await first.init({pattern: {shape: [24, 32]}});
        first.frame({cells: 32, steps: 201});
        const second = await Host.create(await loadBundle(await (await fetch(kernel)).blob()));
        await second.init({points: new Float32Array(points), balls: new Uint8Array(balls)});
        second.frame({scale: 2});
        return [await all(first), await all(second)];""",
        graph=exported("reaction_diffusion"),
        kernel=kernel,
        points=arguments["points"].ravel().tolist(),
        balls=to_bytes(layout, convert("balls", layout, arguments["balls"], 1)).tolist(),
    )
    values = {"cells": 32, "steps": 201}
    assert_within_a_code(
        pattern, in_python(exported("reaction_diffusion"), {"pattern": (24, 32)}, values)
    )
    assert np.std(pattern["pattern"]) > 0.1
    scale = arguments.pop("scale")
    assert_within_a_code(distances, in_python(kernel, arguments, {"scale": scale}))


def test_a_device_and_buffers_are_borrowed_and_a_swap_keeps_them(script, exported):
    found = script(
        """const device = await (await navigator.gpu.requestAdapter()).requestDevice();
        const usage = GPUBufferUsage.STORAGE | GPUBufferUsage.COPY_SRC | GPUBufferUsage.COPY_DST;
        const mine = device.createBuffer({size: 400, usage}), found = {};
        device.queue.writeBuffer(mine, 0, new Int32Array(100).fill(1));
        const host = await Host.create(await loadBundle(path), {device});
        await host.init({values: mine}, {rounds: 1});
        host.frame();
        const {values, counts} = host.arrays, buffer = counts.buffer;
        found.closes = ["close" in values, "close" in counts];
        found.refused = await refusal(async () => host.swap(await loadBundle(other)));
        await host.swap(await loadBundle(again));
        host.frame();
        found.kept = [host.arrays.counts.buffer === buffer, ...await counts.read()];
        host.dispose();
        found.after = [await refusal(() => counts.read()), await refusal(() => host.frame())];

        const next = await Host.create(await loadBundle(path), {device});
        await next.init({values: mine});
        next.frame();
        found.last = (await next.arrays.running.read())[99];
        mine.destroy();
        next.frame();
        found.destroyed = await refusal(() => next.wait());
        return found;""",
        path=exported("sums"),
        again=exported("sums", "--set", "gain=0"),
        other=exported("distances"),
    )
    assert "destroyed" in found.pop("destroyed")
    assert found == {
        "closes": [False, True],
        "refused": "points needs an array",
        "kept": [True, 3, 0, 0],
        "after": ["the array counts has been released", "this Host has been disposed of"],
        "last": 100,
    }


def test_its_own_device_has_the_adapters_limits(script, exported):
    default, offered, told = script(
        """const most = ({limits}) =>
            Math.min(limits.maxStorageBufferBindingSize, limits.maxBufferSize);
        const adapter = await navigator.gpu.requestAdapter();
        const host = await Host.create(await loadBundle(path));
        const told = await refusal(() => host.init({pattern: {shape: [65536, 65536]}}));
        return [most(await adapter.requestDevice()), most(adapter), told];""",
        path=exported("reaction_diffusion"),
    )
    assert offered > default
    assert f"at most {offered} bytes" in told


@pytest.mark.parametrize("first", ["host.wait()", "counts.read()"])
def test_a_lost_device_is_an_error(script, exported, first):
    told = script(
        f"""const device = await (await navigator.gpu.requestAdapter()).requestDevice();
        const host = await Host.create(await loadBundle(path), {{device}}), told = [];
        await host.init({{values: new Int32Array(4)}});
        const {{values, counts}} = host.arrays;
        host.frame();
        device.destroy();
        told.push(await refusal(() => {first}));
        told.push(await refusal(() => host.frame()));
        told.push(await refusal(() => values.write(new Int32Array(4))));
        host.dispose();
        return told;""",
        path=exported("sums"),
    )
    assert [str(each).partition(":")[0] for each in told] == ["the GPU device was lost"] * 3


def test_a_wrong_call_is_refused_before_any_gpu_work(script, exported):
    calls = {
        "host.frame()": "needs init",
        "host.init({value: data})": 'no array "value"',
        "host.init({values: new Float32Array(4)})": "of type Int32Array",
        "host.init({values: data, picture: new Float32Array(4)})": "shape [height, width]",
        "host.init({values: {data, shape: [3]}})": "must have 12 bytes",
        "host.init({values: data, running: {shape: [3]}})": "arrays of one shape",
        "host.init({values: data}, {gian: 1})": 'no parameter "gian"',
        "host.init({values: data}, {gain: [1]})": "must be a number",
        "host.init({values: data}, {width: 1.5})": "must be an i32",
        "host.init({values: data}, {rounds: -1})": "count cannot be -1",
    }
    found = script(
        f"""const {{limits}} = await (await navigator.gpu.requestAdapter()).requestDevice();
        const host = await Host.create(await loadBundle(path), {{device: {{limits}}}});
        const data = new Int32Array(16);
        return [{", ".join(f"await refusal(() => {call})" for call in calls)}];""",
        path=exported("sums"),
    )
    assert [
        told for told, part in zip(found, calls.values(), strict=True) if part not in told
    ] == []


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("manifest.json", '"version": 1', '"version": 2', "has format 2"),
        ("manifest.json", '"wgsl/paint.wgsl"', '"../paint.wgsl"', "leaves it"),
        ("manifest.json", '"programs"', '"programmes"', "cannot be loaded"),
        ("wgsl/paint.wgsl", "0.5", "0.6", "does not match its checksum"),
    ],
)
def test_a_wrong_bundle_is_refused(script, exported, shelf, tmp_path, file, old, new, message):
    path = shutil.copytree(exported("sums"), shelf / tmp_path.name)
    (path / file).write_text((path / file).read_text().replace(old, new))
    assert message in script("return refusal(() => loadBundle(path))", path=path)


def test_the_example_page_shows_a_material_whose_sliders_work(site, exported, shelf):
    page, address = site
    bundle = shutil.copytree(exported("rusty_paint"), shelf / "shown")
    manifest = json.loads((bundle / "manifest.json").read_bytes())
    (bundle / "manifest.json").write_text(json.dumps(manifest | {"name": "<i>paint</i>"}))
    page.set_viewport_size({"width": 640, "height": 240})
    page.goto(f"{address}/examples/web/index.html?bundle=/bundles/shown&height=16")

    def blue_share():
        page.wait_for_function("!/Loading|Shading/.test(document.querySelector('p').textContent)")
        assert page.inner_text("p") == "Ready"
        picture = np.int16(PIL.Image.open(io.BytesIO(page.screenshot())))[:, 300:]
        return np.mean(picture[..., 2] > picture[..., 0] + 40)

    painted = blue_share()
    page.fill("input[name=wear]", "1")
    assert painted > 0.05 and blue_share() < painted / 4
    assert page.inner_text("h1") == "<i>paint</i>"


def test_the_declarations_fit_a_typed_program(tmp_path):
    for file in (ROOT / "hosts/shadeloom.d.ts", HERE / "typed_use.mts"):
        shutil.copy(file, tmp_path)
    modules = browser.THREE.parent
    options = "--noEmit --strict --target esnext --module esnext --moduleResolution bundler".split()
    done = subprocess.run(
        [modules / ".bin/tsc", *options, "typed_use.mts"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
