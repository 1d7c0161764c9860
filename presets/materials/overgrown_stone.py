"""Pale stone, stained by rain, with lichen on its sides and moss on top."""

from shadeloom import *

CATEGORY = "Smart"

overgrown_stone = smart_material(
    "overgrown_stone",
    {
        "version": 1,
        "base": {"material": "concrete", "values": {"color": (0.36, 0.33, 0.27), "holes": 0.3}},
        "layers": [
            {
                "name": "Stains",
                "fill": {"color": (0.05, 0.05, 0.035), "roughness": 0.9},
                "opacity": 0.8,
                "channels": ("color", "roughness"),
                "masks": [
                    {"streaks": {"amount": 0.6, "softness": 0.7}},
                    {"dirt": {"amount": 0.55, "softness": 0.7}, "mode": "screen"},
                ],
            },
            {
                "name": "Lichen",
                "fill": {"color": (0.5, 0.46, 0.2), "roughness": 0.95},
                "opacity": 0.85,
                "channels": ("color", "roughness"),
                "masks": [
                    {
                        "noise": {
                            "amount": 0.24,
                            "softness": 0.06,
                            "grunge": 0.75,
                            "scale": 2.0,
                            "seed": 5,
                        },
                    },
                ],
            },
            {
                "name": "Moss",
                "fill": {"color": (0.022, 0.045, 0.01), "roughness": 1.0},
                "bump": "cover",
                "level": 0.006,
                "masks": [{"facing_up": {"softness": 0.12, "grunge": 0.95}}],
            },
            {
                "name": "Shoots",
                "fill": {"color": (0.1, 0.14, 0.02), "roughness": 1.0},
                "level": 0.004,
                "masks": [
                    {"facing_up": {"amount": 0.46, "grunge": 0.95}},
                    {"noise": {"amount": 0.55, "softness": 0.7, "grunge": 0.7, "scale": 12.0}},
                ],
            },
        ],
    },
)
