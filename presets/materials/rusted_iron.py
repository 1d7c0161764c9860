"""Dark iron, rusting from its hollows and in runs, and rubbed bright on its edges."""

from shadeloom import *

CATEGORY = "Smart"

rusted_iron = smart_material(
    "rusted_iron",
    {
        "version": 1,
        "layers": [
            {
                "name": "Iron",
                "fill": {"color": (0.16, 0.16, 0.17), "metallic": 1.0, "roughness": 0.47},
                "bump": "cover",
            },
            {
                "name": "Rust",
                "fill": {"color": (0.085, 0.028, 0.012), "roughness": 0.85},
                "level": 0.0008,
                "masks": [
                    {"noise": {"amount": 0.62, "softness": 0.3, "grunge": 0.8, "scale": 0.8}},
                    {"dirt": {}, "mode": "screen"},
                    {"streaks": {}, "mode": "screen", "opacity": 0.7},
                ],
            },
            {
                "name": "Bloom",
                "fill": {"color": (0.24, 0.07, 0.022), "roughness": 0.95},
                "level": 0.0012,
                "masks": [
                    {"noise": {"amount": 0.42, "softness": 0.35, "grunge": 0.8, "scale": 0.8}},
                    {
                        "noise": {
                            "amount": 0.7,
                            "softness": 0.7,
                            "grunge": 0.9,
                            "scale": 7.0,
                            "seed": 2,
                        },
                    },
                ],
            },
            {
                "name": "Polish",
                "fill": {"color": (0.42, 0.42, 0.43), "metallic": 1.0, "roughness": 0.3},
                "channels": ("color", "metallic", "roughness", "emission", "other"),
                "masks": [{"edge_wear": {"amount": 0.42, "softness": 0.2, "grunge": 0.6}}],
            },
        ],
    },
)
