"""Steel floor plate with raised lugs, bright where boots rub and grimy between."""

from shadeloom import *

CATEGORY = "Metal"


@material
def tread_plate(
    sh: Shader,
    s: Surface,
    color: Color = param((0.56, 0.57, 0.58), description="The colour of the metal"),
    grime: Float = param(0.5, min=0, max=1, description="How dirty it is between the lugs"),
    rust: Float = param(0.15, min=0, max=1, description="How much has rusted"),
    scale: Float = param(1.0, min=0.01, max=100, description="Higher gives finer detail"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> PBR:
    sh.p = s.position * scale + hashes.to_vec3(seed) * 10
    sh.side = projection.box(s)
    sh.blotches = noise(sh.p, scale=2.2, detail=5, roughness=0.72)
    sh.specks = noise(sh.p, scale=50, detail=1, roughness=0.8)

    # Lugs lie on two lattices, one for each slant. A lug is a lens, where two discs overlap.
    sh.uv = sh.side.uv * scale * 4.5
    sh.rising, sh.falling = fract(sh.uv) - 0.5, (fract(sh.uv + 0.5) - 0.5) * (1, -1)
    sh.inset = var(-1.0)
    for offset in (sh.rising, sh.falling):
        sh.turned = abs(Vec2(offset.x + offset.y, offset.y - offset.x)) * 0.7071
        sh.inset = max(sh.inset, 0.95 - length(sh.turned + Vec2(0, 0.86)))
    sh.inset = min(sh.inset, sh.side.seam * scale * 4.5 - 0.05)
    sh.lug = smoothstep(-0.02, 0.06, sh.inset)

    sh.sheltered = smoothstep(-0.14, 0, sh.inset) * (1 - sh.lug)
    sh.dirt = saturate(grime * (1.3 * sh.sheltered + 4 * sh.blotches - 1.4)) * (1 - sh.lug)
    sh.decay = sh.blotches + 0.08 * sh.sheltered - 0.12 * sh.lug + 0.15 * (sh.specks - 0.5)
    sh.rusted = smoothstep(0, 0.08, sh.decay - mix(0.68, 0.25, rust)) * min(rust * 9, 1)
    sh.metal = color * mix(0.75, 1.1, sh.lug) * mix(0.8, 1.2, sh.specks)
    sh.oxide = mix(Color(0.06, 0.022, 0.01), (0.28, 0.1, 0.03), sh.specks)
    return PBR(
        base_color=mix(mix(sh.metal, (0.045, 0.038, 0.03), 0.8 * sh.dirt), sh.oxide, sh.rusted),
        metallic=(1 - 0.6 * sh.dirt) * (1 - sh.rusted),
        roughness=mix(mix(0.42, 0.26, sh.lug) + 0.3 * sh.dirt, 0.88, sh.rusted),
        height=(0.009 * sh.lug + 0.0004 * sh.specks + 0.001 * sh.rusted * sh.specks) / scale,
    )
