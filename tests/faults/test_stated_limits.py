"""The manual's limits and messages are the code's, and work past a limit is refused at once."""

import ast
import re
from importlib import import_module
from pathlib import Path

import pytest
from fault_shaders import lift
from mishaps import linux_only, with_memory

from shadeloom import *
from shadeloom.bake.job import Settings
from shadeloom.bake.memory_check import check_memory
from shadeloom.runtime.device import get_device
from shadeloom.runtime.errors import BadArgument, DeviceError, OutOfMemory
from shadeloom.runtime.free_memory import free_bytes

ROOT = Path(__file__).parents[2]
# By the start of a row.
CONSTANTS = {
    "Texels along": "bake.job.MAX_SIZE",
    "Texels in one bake": "bake.memory_check.MAX_TEXELS",
    "Samples": "bake.job.MAX_SAMPLES",
    "Margin": "bake.job.MAX_MARGIN",
    "Triangles on": "bake.passes.keys.MOST_TRIANGLES",
    "Triangles that": "bake.masks.bvh._MOST_TRIANGLES",
    "Rays": "bake.passes.mask_lookup.MOST_SAMPLES",
    "Highest frame": "cli.bake_command._LAST_FRAME",
    "Jobs": "cli.batch.job_file.MAX_JOBS",
    "Pixels along a preview": "preview.renderer.MAX_SIZE",
    "Lights": "preview.lights.MOST_LIGHTS",
    "Triangles for hair": "addon.scene.stand_ins.TRIANGLE_BUDGET",
    "Triangles for adaptive": "addon.scene.dicing.MOST_TRIANGLES",
    "Copies": "gltf.surfaces.LEAST_CROWD",
    "Images": "addon.node_trees.node_material.MAX_IMAGES",
    "Instances": "gltf.limits.MAX_INSTANCES",
    "Attributes": "gltf.limits.MAX_ATTRIBUTES",
    "Depth of the JSON": "gltf.limits.MAX_DEPTH",
    "Times that views": "gltf.limits.MAX_REUSE",
    "Files in a bundle": "runtime.bundles.container._MOST_FILES",
    "Nodes": "nodes.graph.MAX_NODES",
    "Groups": "nodes.graph.MAX_NESTING",
    "Iterations": "nodes.zones.MAX_ROUNDS",
    "Nested blocks": "edsl.tracer.limits.MAX_NESTING",
    "Numbers in a variable": "edsl.tracer.limits.MAX_LOCAL_WORDS",
    "Products": "edsl.tracer.limits.MAX_INTEGER_PRODUCTS",
    "Statements in one": "edsl.tracer.limits.MAX_STATEMENTS",
    "Statements with": "edsl.tracer.limits.MAX_INLINED_STATEMENTS",
    "Depth of calls": "edsl.tracer.trace.MAX_CALL_DEPTH",
    "Numbers in a constant": "edsl.types.arrays.MAX_WORDS",
    "Numbers in parameters": "edsl.tracer.inputs.MAX_UNIFORM_WORDS",
    "Numbers in workgroup": "edsl.calls.shader.MAX_SHARED_WORDS",
    "Threads in a workgroup": "edsl.calls.kernel.MAX_WORKGROUP",
    "Threads in a grid": "runtime.grid.MAX_THREADS",
    "Steps in a run": "runtime.graphs.commands.MAX_STEPS",
    "Steps in repeats": "runtime.graphs.commands.MOST_WRITTEN_OUT",
    "Frames of a kernel": "addon.kernels.request.MAX_FRAMES",
    "Pixels along a side of a kernel": "addon.kernels.task_reader.MAX_SIDE",
    "Bytes in a bundle": "runtime.bundles.container.MOST_BYTES",
    "Seconds": "runtime.device.TIME_LIMIT",
}


def page(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


@pytest.mark.bpy
def test_each_stated_limit_is_the_codes():
    rows = re.findall(r"^\| (.*?) \| ([\d,]+) \|", page("limits.md"), re.MULTILINE)
    assert len(rows) == len(CONSTANTS)
    for label, figure in rows:
        (path,) = (path for start, path in CONSTANTS.items() if label.startswith(start))
        module, _, name = f"shadeloom.{path}".rpartition(".")
        assert getattr(import_module(module), name) == int(figure.replace(",", "")), label


def test_each_quoted_message_is_in_the_code():
    files = [
        *ROOT.glob("addon/kernels/*.py"),
        ROOT / "addon/scripting/trust.py",
        ROOT / "edsl/tracer/limits.py",
    ]
    files += [*ROOT.glob("runtime/**/*.py"), *ROOT.glob("cli/*.py")]
    files += [
        f for name in ("bake", "files", "geometry", "plan") for f in ROOT.glob(f"{name}/**/*.py")
    ]
    nodes = (
        n for f in [*files, ROOT / "loading/values.py"] for n in ast.walk(ast.parse(f.read_bytes()))
    )
    texts = "\n".join(str(node.value) for node in nodes if isinstance(node, ast.Constant))
    quoted = re.findall(r"^\| `(.*?)` \|", page("troubleshooting.md"), re.MULTILINE)
    assert len(quoted) > 20
    assert [part for each in quoted for part in each.split("…") if part not in texts] == []


def test_huge_grids_and_repeats_are_refused_before_anything_is_allocated(monkeypatch):
    @graph
    def long(g, position: Output[Vec3], rounds: Int):
        with g.repeat(rounds), g.repeat(rounds):
            g.dispatch(lift, position=position)

    monkeypatch.setattr(get_device(), "array", lambda *_: pytest.fail("allocated"))
    with pytest.raises(BadArgument, match="threads at most, not 65536 x 65536 x 1"):
        lift.run(position=1, grid=(65536, 65536))
    with pytest.raises(DeviceError, match=r"An array must be at most .* not 1000000000 of Vec3"):
        lift.run(grid=10**9)
    with pytest.raises(BadArgument, match="steps at most, not 10,000,000,000"):
        long.run(position=1, rounds=100_000)


@linux_only
def test_a_result_too_large_for_the_host_is_refused():
    get_device().wait()
    with with_memory(1 << 30), pytest.raises(OutOfMemory, match=r"takes \d\.\d GiB, and .* free"):
        get_device().host_array(Vec4._layout, (16384, 16384))


@linux_only
def test_maps_that_fit_only_without_their_files_are_refused():
    sets = [Settings(8192, 8192)]  # of 0.75 GiB
    with with_memory(1 << 30):
        check_memory(sets, encoded=False)
        with pytest.raises(OutOfMemory, match=r"maps of 8192x8192: it takes 1\.3 GiB"):
            check_memory(sets)


@linux_only
@pytest.mark.parametrize(
    ("line", "limit", "kept"),
    [("0::/job/step", "job/memory.max", "anon"),
     ("4:memory:/job/step", "memory/job/memory.limit_in_bytes", "total_rss")],
)  # fmt: skip
def test_a_containers_limit_counts(tmp_path, line, limit, kept):
    limit = Path("sys/fs/cgroup", limit)
    files = {"proc/meminfo": "MemAvailable:  9000 kB\nSwapFree: 1 kB", "proc/self/cgroup": line}
    files |= {limit: "5000\n", limit.with_name("memory.stat"): f"file 3000\n{kept} 2000\n"}
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert free_bytes(tmp_path) == 3000 + 1024
    (tmp_path / limit).write_text("max\n")
    assert free_bytes(tmp_path) == 9001 * 1024
