"""A varnished herringbone floor, each block cut from its own piece of oak."""

from shadeloom import *

CATEGORY = "Wood"


@material
def parquet(
    sh: Shader,
    s: Surface,
    color: Color = param((0.36, 0.18, 0.07), description="The colour of the wood"),
    variation: Float = param(0.6, min=0, max=1, description="How much the blocks differ"),
    gloss: Float = param(0.65, min=0, max=1, description="From oiled to varnished"),
    scale: Float = param(1.0, min=0.01, max=100, description="Higher gives finer detail"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> PBR:
    sh.p = s.position * scale + hashes.to_vec3(seed) * 10
    sh.side = projection.box(s)
    sh.uv = Vec2(sh.side.uv.x + sh.side.uv.y, sh.side.uv.y - sh.side.uv.x) * scale

    # Blocks are four squares long, so the pattern repeats after eight.
    sh.local = fract(sh.uv) * 8
    sh.square = floor(sh.uv) * 8 + floor(sh.local)
    sh.stair = (floor(sh.local.x) - floor(sh.local.y)) % 8
    sh.is_level = sh.stair < 4
    sh.behind = select(sh.is_level, Vec2(sh.stair, 0), Vec2(0, 7 - sh.stair))
    sh.inside = fract(sh.local) + sh.behind
    sh.block = select(sh.is_level, sh.inside, sh.inside.yx)
    sh.luck = hashes.pcg(IVec3(sh.square - sh.behind, seed * 6 + sh.side.id))
    sh.inset = min(*sh.block, *(Vec2(4, 1) - sh.block), sh.side.seam * scale * 11)
    sh.face = smoothstep(0, 0.05, sh.inset)

    sh.cut = sh.block + sh.luck.xy * 40
    sh.across = (
        sh.cut.y + 1.3 * noise(sh.cut, scale=(0.25, 0.7)) + (sh.luck.y - 0.5) * 0.2 * sh.cut.x
    )
    sh.grain = noise(Vec2(sh.cut.x * 0.25, sh.across * 6), detail=3, roughness=0.7)
    sh.tone = mix(0.45, 1.55, sh.grain) * exp(variation * (sh.luck.z - 0.5) * 1.3)
    sh.wood = color * sh.tone * mix(Color(1), (1, 1.15, 1.3), (sh.luck.x - 0.5) * 2 * variation)
    sh.scuffs = noise(sh.p, scale=3, detail=2, roughness=0.7)
    return PBR(
        base_color=sh.wood * mix(0.2, 1, sh.face),
        roughness=mix(0.62, 0.12, gloss) + 0.2 * (sh.scuffs - 0.5) + 0.3 * (1 - sh.face),
        height=(
            0.0012 * sh.face + 0.0004 * sh.grain + 0.0008 * sh.block.y * (sh.luck.x - 0.5) * sh.face
        )
        / scale,
    )
