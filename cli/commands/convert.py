"""Write a material's nodes or layers as a script that bakes the same maps."""

from __future__ import annotations

import argparse
from contextlib import nullcontext

from ..options import UsageError, read_path, require_blend


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE.blend", help="the file that has the material")
    add("--material", metavar="NAME", required=True, help="its name in the file")
    add("-o", "--output", metavar="SCRIPT.py", required=True, help="images go to SCRIPT.npz")
    add("--trust-scripts", action="store_true", help="run the scripts of its layers")


def run(arguments: argparse.Namespace) -> None:
    from ...files.writing import check_writable
    from ..console import say, silenced

    source, output = read_path(arguments.file), read_path(arguments.output)
    if source.suffix.lower() != ".blend":
        raise UsageError(f"node materials are in a .blend file, not in '{arguments.file}'")
    if output.suffix.lower() != ".py":
        raise UsageError(f"a script's name ends in .py, unlike {output.name!r}")
    require_blend(source)
    check_writable(output)
    with nullcontext() if arguments.verbose else silenced():
        from ...addon.layers import outputs
        from ...addon.node_trees import node_script
        from ...addon.scene import drivers
        from ...addon.scene.blend_file import open_blend
        from ...addon.scene.file_references import version_warnings
        from ...addon.scripting.stored_sources import reading_sources

        with reading_sources(arguments.trust_scripts):
            losses = open_blend(source)
            material = node_script.find_material(arguments.material)
            held = drivers.hold_saved_values(trusted=False)
            trees = node_script.trees_of(material)
            own = [driver for driver in held if driver.curve.id_data in (material, *trees)]
            losses += drivers.held_warnings(own, "they need Python")
            script, warnings = outputs.convert(material)
            files = node_script.save(script, output)
    for warning in (*version_warnings(), *losses, *warnings):
        say(f"warning: {warning}")
    print(f"wrote {' and '.join(map(str, files))}")
