"""Moulded plastic, dulled by handling, pale on its edges and dusty in its seams."""

from shadeloom import *

CATEGORY = "Smart"

scuffed_plastic = smart_material(
    "scuffed_plastic",
    {
        "version": 1,
        "layers": [
            {
                "name": "Plastic",
                "fill": {"color": (0.02, 0.11, 0.42), "roughness": 0.28},
                "bump": "cover",
            },
            {
                "name": "Smudges",
                "fill": {"roughness": 0.6},
                "channels": ("roughness",),
                "masks": [{"noise": {"amount": 0.55, "softness": 0.6, "grunge": 0.7}}],
            },
            {
                "name": "Scuffs",
                "fill": {"color": (0.22, 0.22, 0.22), "roughness": 0.7},
                "mode": "screen",
                "level": -0.0003,
                "masks": [{"edge_wear": {"softness": 0.4, "scale": 2.2}}],
            },
            {
                "name": "Dust",
                "fill": {"color": (0.3, 0.27, 0.22), "roughness": 0.92},
                "opacity": 0.7,
                "channels": ("color", "metallic", "roughness", "emission", "other"),
                "masks": [
                    {"dirt": {"amount": 0.4, "softness": 0.7}},
                    {
                        "facing_up": {"amount": 0.4, "softness": 0.6, "grunge": 0.7},
                        "mode": "screen",
                        "opacity": 0.3,
                    },
                ],
            },
        ],
    },
)
