"""Bake a material onto a model, to a glTF file or a folder of maps."""

from __future__ import annotations

import argparse

from ..options import BACKENDS, MATERIAL_HELP, add_set_option, one_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "input",
        metavar="INPUT",
        help="a .blend, .glb or .gltf file, or plane, cube, sphere or tile",
    )
    add("-o", "--output", required=True, metavar="OUT", help="a .glb, a .gltf, or a folder")
    add("--material", metavar="M", help=f"{MATERIAL_HELP} (default: a .blend's own materials)")
    add_set_option(parser, "a parameter of M")
    add("--atlas", action="store_true", help="put all meshes on as few sets of maps as possible")
    add("--vertex-colors", action="store_true", help="bake to COLOR_0, in place of maps")
    add("--strict", action="store_true", help="fail, and write no output, on any warning")
    add("--trust-scripts", action="store_true", help="run the scripts that a .blend names")
    add("--trust-paths", action="store_true", help="let a glTF name files outside its folder")
    add("--custom-properties", action="store_true", help="write a .blend's, as glTF's extras")
    add("--dry-run", action="store_true", help="show the plan, and bake nothing")
    add("--report", metavar="FILE.json", help="write what was done, for other programs")

    add = parser.add_argument_group("quality").add_argument
    add(
        "--size",
        metavar="N",
        help="as 2048, 2k, 2048x1024 or auto (default: auto; for a folder, 1024)",
    )
    add("--density", type=float, metavar="N", help="texels for each scene unit, in place of a size")
    add(
        "--weight",
        action="append",
        default=[],
        metavar="NAME=N",
        help="multiply an object's texels, under an atlas or the auto size; repeatable",
    )
    add("--samples", type=int, metavar="N", help="for each texel; 1 filters nothing (default: 4)")
    add("--margin", type=int, metavar="N", help="texels filled around UV islands (default: 16)")
    add("--bits", type=int, choices=(8, 16), help="for each channel (default: 8; 16 for EXR)")
    add("--backend", **one_of(*BACKENDS), help="default: wgpu")

    add = parser.add_argument_group("high to low").add_argument
    add(
        "--high-poly",
        action="append",
        default=[],
        metavar="NAME",
        help="an object whose surface is baked onto its low-poly twin; repeatable",
    )
    add("--reach", type=float, metavar="D", help="how far to look for it, in scene units")
    add(
        "--cage",
        action="append",
        default=[],
        metavar="NAME",
        help="an inflated copy of a low-poly object, from which to look; repeatable",
    )

    add = parser.add_argument_group("mesh maps").add_argument
    add(
        "--maps",
        action="append",
        default=[],
        metavar="A,B",
        help="also bake ao, curvature, thickness, id, world_normal, position or light",
    )
    add("--ao-distance", type=float, metavar="D", help="in scene units (default: by objects' size)")
    add(
        "--light-as",
        **one_of("unlit", "display", "lightmap"),
        help="in glTF: unlit materials (default), those through the view transform, or a lightmap",
    )
    add("--light-samples", type=int, metavar="N", help="of Cycles, for each texel (default: 64)")

    add = parser.add_argument_group("time").add_argument
    add("--frame", type=int, metavar="N", help="bake at this frame")
    add("--frames", metavar="A-B[:STEP]", help="bake each of these frames, to a folder")

    add = parser.add_argument_group("shipping").add_argument
    add("--profile", **one_of("web", "godot", "unity", "unreal"), help="what the output is for")
    add(
        "--format",
        type=str.lower,
        help="png, jpeg, webp, or for a folder exr (default: png; web: webp)",
    )
    add("--quality", type=int, metavar="N", help="of colour in JPEG and WebP, 1 to 100")
    add("--data-quality", type=int, metavar="N", help="the same for normal maps and other data")
    add("--budget", metavar="SIZE", help="the most that a glTF file may take, as 2MB or 500kB")
    add(
        "--keep",
        action="append",
        default=[],
        metavar="NAME",
        help="an object that the web profile is not to merge; * matches anything; repeatable",
    )

    add = parser.add_argument_group("for a folder of maps").add_argument
    add("--packing", type=str.lower, help="gltf (default), unity, unreal, godot or separate")
    add("--normals", type=str.lower, help="opengl or directx (default: as the packing has them)")
    add("--tile-size", metavar="M", help="of a seamless tile in metres, as 2 or 2x1 (default: 2)")
    add(
        "--tile-facing",
        **one_of("up", "front"),
        help="a floor or a wall (default: as M says, or up)",
    )
    add(
        "--names",
        action="append",
        default=[],
        metavar="[MAP=]PATTERN",
        help="for the maps' files, as T_{object}_{short} or normal=T_{object}_N; repeatable",
    )
    add(
        "--pack",
        action="append",
        default=[],
        metavar="NAME=R,G,B[,A]",
        help="a map of your own, as mask=metallic,occlusion,0,1-roughness; repeatable",
    )
    add("--height-map", action="store_true", help="also write the height")


def run(arguments: argparse.Namespace) -> None:
    from ..bake_command import read_command
    from ..baking import carry_out

    carry_out(read_command(arguments))
