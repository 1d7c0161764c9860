"""A vehicle's paint, scratched and dusty, with mud thrown up from below."""

from shadeloom import *

CATEGORY = "Smart"

muddy_paint = smart_material(
    "muddy_paint",
    {
        "version": 1,
        "layers": [
            {
                "name": "Paint",
                "fill": {"color": (0.045, 0.08, 0.03), "roughness": 0.3},
                "bump": "cover",
            },
            {
                "name": "Scratches",
                "fill": {"color": (0.4, 0.4, 0.41), "metallic": 1.0, "roughness": 0.38},
                "channels": ("color", "metallic", "roughness", "emission", "other"),
                "masks": [
                    {"edge_wear": {"amount": 0.38, "softness": 0.03, "grunge": 0.7, "scale": 1.6}},
                ],
            },
            {
                "name": "Dust",
                "fill": {"color": (0.33, 0.25, 0.16), "roughness": 0.9},
                "opacity": 0.75,
                "channels": ("color", "metallic", "roughness", "emission", "other"),
                "masks": [
                    {"height": {"softness": 0.7}},
                    {"dirt": {"amount": 0.38, "softness": 0.7}, "mode": "screen"},
                ],
            },
            {
                "name": "Mud",
                "fill": {"color": (0.075, 0.042, 0.02), "roughness": 0.6},
                "bump": "cover",
                "level": 0.003,
                "masks": [
                    {"height": {"amount": 0.34, "softness": 0.1, "grunge": 0.95}},
                    {"noise": {"amount": 0.14, "softness": 0.05, "scale": 5.0}, "mode": "screen"},
                ],
            },
        ],
    },
)
