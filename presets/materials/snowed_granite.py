"""Rough granite, wet where snow has melted, under a crust that lies on top."""

from shadeloom import *

CATEGORY = "Smart"

snowed_granite = smart_material(
    "snowed_granite",
    {
        "version": 1,
        "base": {"material": "granite", "values": {"feldspar": (0.2, 0.19, 0.19), "polish": 0.0}},
        "layers": [
            {
                "name": "Melt",
                "fill": {"color": (0.4, 0.4, 0.42), "roughness": 0.16},
                "mode": "multiply",
                "channels": ("color", "roughness"),
                "masks": [
                    {"facing_up": {"amount": 0.72, "softness": 0.2, "grunge": 0.6}},
                    {"streaks": {"softness": 0.3}, "mode": "screen"},
                ],
            },
            {
                "name": "Frost",
                "fill": {"color": (0.7, 0.75, 0.8), "roughness": 0.6},
                "opacity": 0.5,
                "channels": ("color", "roughness"),
                "masks": [{"edge_wear": {"softness": 0.5, "grunge": 0.4, "scale": 1.5}}],
            },
            {
                "name": "Snow",
                "fill": {"color": (0.85, 0.88, 0.92), "roughness": 0.75},
                "bump": "cover",
                "level": 0.012,
                "masks": [{"facing_up": {"amount": 0.52, "softness": 0.14}}],
            },
        ],
    },
)
