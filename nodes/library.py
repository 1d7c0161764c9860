"""What a converted script may import, besides the names of `shadeloom` itself.

People keep those scripts, so a name stays here for ever, and goes on taking the same arguments.
The modules behind it are free to move.
"""

from ..edsl.lib.adjustments import (
    bright_contrast,
    combine_color,
    gamma,
    hue_saturation,
    invert,
    separate_color,
)
from ..edsl.lib.arithmetic import (
    clamp_between,
    compare,
    fmod,
    inverse_sqrt,
    logarithm,
    map_range,
    ping_pong,
    round_half_up,
    smooth_max,
    smooth_min,
    snap,
    wrap,
)
from ..edsl.lib.blending import blend
from ..edsl.lib.bsdf import (
    BSDF,
    absorption_bsdf,
    conductor_color,
    dielectric,
    diffuse_bsdf,
    emission_bsdf,
    fog_bsdf,
    glass_bsdf,
    glossy_bsdf,
    mix_shader,
    principled_bsdf,
    sheen_bsdf,
    translucent_bsdf,
    transparent_bsdf,
)
from ..edsl.lib.curves import color_ramp, curve, ramp_alpha
from ..edsl.lib.dielectrics import facing, facing_ior, fresnel
from ..edsl.lib.flatten import flatten
from ..edsl.lib.gabor import gabor
from ..edsl.lib.geometry import normal_to_world, radial_tangent, uv_tangent, wireframe
from ..edsl.lib.hair import absorption_color, melanin_color, strand_color
from ..edsl.lib.image_textures import (
    box_texture,
    equirectangular_uv,
    image_texture,
    mirror_ball_uv,
    sphere_uv,
    tiled_uv,
    tube_uv,
)
from ..edsl.lib.lookup import Lookup, stored_image
from ..edsl.lib.noise import noise_texture
from ..edsl.lib.normals import (
    bump,
    displaced_normal,
    displacement,
    normal_map,
    normal_to_object,
    rises,
    rises_and_values,
    tangent_displacement,
)
from ..edsl.lib.radial import radial_tiling
from ..edsl.lib.regular import brick, checker, gradient, magic, wave
from ..edsl.lib.sockets import color_to_float, vector_to_float
from ..edsl.lib.spectrum import blackbody, rgb_to_bw, wavelength
from ..edsl.lib.toon import shader_to_rgb
from ..edsl.lib.vectors import (
    face_forward,
    mapping,
    mapping_by_matrix,
    project,
    rotate,
    rotate_euler,
    transform_normal,
)
from ..edsl.lib.voronoi import voronoi, voronoi_edge, voronoi_radius
from ..edsl.lib.white_noise import white_noise

__all__ = [
    "BSDF",
    "Lookup",
    "absorption_bsdf",
    "absorption_color",
    "blackbody",
    "blend",
    "box_texture",
    "brick",
    "bright_contrast",
    "bump",
    "checker",
    "clamp_between",
    "color_ramp",
    "color_to_float",
    "combine_color",
    "compare",
    "conductor_color",
    "curve",
    "dielectric",
    "diffuse_bsdf",
    "displaced_normal",
    "displacement",
    "emission_bsdf",
    "equirectangular_uv",
    "face_forward",
    "facing",
    "facing_ior",
    "flatten",
    "fmod",
    "fog_bsdf",
    "fresnel",
    "gabor",
    "gamma",
    "glass_bsdf",
    "glossy_bsdf",
    "gradient",
    "hue_saturation",
    "image_texture",
    "inverse_sqrt",
    "invert",
    "logarithm",
    "magic",
    "map_range",
    "mapping",
    "mapping_by_matrix",
    "melanin_color",
    "mirror_ball_uv",
    "mix_shader",
    "noise_texture",
    "normal_map",
    "normal_to_object",
    "normal_to_world",
    "ping_pong",
    "principled_bsdf",
    "project",
    "radial_tangent",
    "radial_tiling",
    "ramp_alpha",
    "rgb_to_bw",
    "rises",
    "rises_and_values",
    "rotate",
    "rotate_euler",
    "round_half_up",
    "separate_color",
    "shader_to_rgb",
    "sheen_bsdf",
    "smooth_max",
    "smooth_min",
    "snap",
    "sphere_uv",
    "stored_image",
    "strand_color",
    "tangent_displacement",
    "tiled_uv",
    "transform_normal",
    "translucent_bsdf",
    "transparent_bsdf",
    "tube_uv",
    "uv_tangent",
    "vector_to_float",
    "voronoi",
    "voronoi_edge",
    "voronoi_radius",
    "wave",
    "wavelength",
    "white_noise",
    "wireframe",
    "wrap",
]
