"""One material over another, as snow fills hollows before it covers stones."""

from __future__ import annotations

from ..calls.functions import function
from ..calls.intrinsics import max, mix, saturate, smoothstep
from ..calls.shader import Shader
from ..types.basic_types import Float
from ..types.pbr import PBR
from .sdf import smooth_min


@function
def mix_by_height(sh: Shader, base: PBR, top: PBR, mask: Float, softness: Float) -> PBR:
    sh.half, sh.mask = max(softness, 0) / 2, saturate(mask)
    sh.share = smoothstep(-sh.half, sh.half, top.height - base.height) * sh.mask
    # Mixing the heights by that share would dig a moat where they meet.
    sh.higher = -smooth_min(-base.height, -top.height, sh.half)
    sh.mixed = mix(base, top, sh.share)
    color = max(sh.mixed.base_color, 0)  # a GPU's mix can end just past black
    return sh.mixed._with({"base_color": color, "height": mix(base.height, sh.higher, sh.mask)})
