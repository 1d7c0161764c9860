"""Oak under old paint, which has flaked from its edges and keeps the grain."""

from shadeloom import *

CATEGORY = "Smart"

painted_wood = smart_material(
    "painted_wood",
    {
        "version": 1,
        "base": {"material": "oak", "values": {"color": (0.33, 0.2, 0.1), "gloss": 0.1}},
        "layers": [
            {
                "name": "Paint",
                "fill": {"color": (0.16, 0.36, 0.4), "roughness": 0.55},
                "level": 0.001,
                "masks": [
                    {
                        "edge_wear": {"amount": 0.55, "softness": 0.03, "grunge": 0.7},
                        "invert": True,
                    },
                    {
                        "noise": {"amount": 0.3, "softness": 0.03, "grunge": 0.8, "seed": 3},
                        "invert": True,
                    },
                ],
            },
            {
                "name": "Bleaching",
                "fill": {"color": (0.62, 0.62, 0.58), "roughness": 0.8},
                "opacity": 0.25,
                "channels": ("color", "roughness"),
                "masks": [{"facing_up": {"amount": 0.6, "softness": 0.9}}],
            },
            {
                "name": "Grime",
                "fill": {"color": (0.04, 0.028, 0.018), "roughness": 0.85},
                "opacity": 0.85,
                "channels": ("color", "metallic", "roughness", "emission", "other"),
                "masks": [{"dirt": {"amount": 0.58, "softness": 0.8}}],
            },
        ],
    },
)
