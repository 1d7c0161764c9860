"""Cast bronze, tarnished brown, green where rain stays, and bright where hands reach."""

from shadeloom import *

CATEGORY = "Smart"

aged_bronze = smart_material(
    "aged_bronze",
    {
        "version": 1,
        "layers": [
            {
                "name": "Bronze",
                "fill": {"color": (0.5, 0.29, 0.12), "metallic": 1.0, "roughness": 0.36},
                "bump": "cover",
            },
            {
                "name": "Tarnish",
                "fill": {"color": (0.075, 0.045, 0.025), "metallic": 0.8, "roughness": 0.55},
                "opacity": 0.92,
                "channels": ("color", "metallic", "roughness", "emission", "other"),
                "masks": [{"noise": {"amount": 0.85, "softness": 0.8, "grunge": 0.65}}],
            },
            {
                "name": "Polish",
                "fill": {"color": (0.8, 0.52, 0.24), "metallic": 1.0, "roughness": 0.24},
                "channels": ("color", "metallic", "roughness", "emission", "other"),
                "masks": [{"edge_wear": {"amount": 0.62, "softness": 0.45, "grunge": 0.3}}],
            },
            {
                "name": "Verdigris",
                "fill": {"color": (0.11, 0.25, 0.2), "roughness": 0.88},
                "level": 0.0005,
                "masks": [
                    {"dirt": {"amount": 0.45, "softness": 0.6, "grunge": 0.8}},
                    {"streaks": {"amount": 0.38, "grunge": 0.7}, "mode": "screen", "opacity": 0.6},
                ],
            },
        ],
    },
)
