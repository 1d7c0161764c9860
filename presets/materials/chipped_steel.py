"""Machine paint, chipped through its primer to the steel, with oil in the corners."""

from shadeloom import *

CATEGORY = "Smart"

chipped_steel = smart_material(
    "chipped_steel",
    {
        "version": 1,
        "layers": [
            {
                "name": "Paint",
                "fill": {"color": (0.36, 0.035, 0.022), "roughness": 0.33},
                "bump": "cover",
            },
            {
                "name": "Primer",
                "fill": {"color": (0.2, 0.2, 0.19), "roughness": 0.75},
                "level": -0.0008,
                "masks": [{"edge_wear": {"amount": 0.52, "softness": 0.02, "grunge": 0.75}}],
            },
            {
                "name": "Steel",
                "fill": {"color": (0.48, 0.48, 0.5), "metallic": 1.0, "roughness": 0.34},
                "channels": ("color", "metallic", "roughness", "emission", "other"),
                "masks": [{"edge_wear": {"amount": 0.44, "softness": 0.02, "grunge": 0.75}}],
            },
            {
                "name": "Oil",
                "fill": {"color": (0.025, 0.018, 0.012), "roughness": 0.62},
                "opacity": 0.92,
                "channels": ("color", "metallic", "roughness", "emission", "other"),
                "masks": [
                    {"dirt": {"amount": 0.62, "softness": 0.8, "grunge": 0.7}},
                    {
                        "streaks": {"amount": 0.42, "softness": 0.7},
                        "mode": "screen",
                        "opacity": 0.3,
                    },
                ],
            },
        ],
    },
)
