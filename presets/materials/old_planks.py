"""Weathered boards, split along the grain and nailed at their ends."""

from shadeloom import *

CATEGORY = "Wood"


@material
def old_planks(
    sh: Shader,
    s: Surface,
    color: Color = param((0.24, 0.135, 0.065), description="The colour of sheltered wood"),
    weathering: Float = param(0.55, min=0, max=1, description="How grey and split the boards are"),
    board_length: Float = param(6.0, min=2, max=30, description="In widths of a board"),
    scale: Float = param(1.0, min=0.01, max=100, description="Higher gives finer detail"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> PBR:
    sh.side = projection.box(s)
    sh.uv = sh.side.uv * scale * 4
    sh.slide = hashes.to_float(IVec2(floor(sh.uv.y), seed)) * board_length
    sh.board = patterns.bricks(sh.uv + Vec2(sh.slide, 0), Vec2(board_length, 1), shift=0)
    sh.luck = hashes.pcg(IVec3(sh.board.id, seed * 6 + sh.side.id))
    sh.face = smoothstep(0.012, 0.05, min(sh.board.edge, sh.side.seam * scale * 4))

    # Each board is cut from its own place in the tree.
    sh.cut = sh.board.offset + sh.luck.xy * 30
    sh.sway = noise(sh.cut, scale=(0.22, 0.9), detail=2)
    sh.across = sh.cut.y + 1.1 * sh.sway
    sh.grain = noise(Vec2(sh.cut.x * 0.35, sh.across * 11), detail=3, roughness=0.65)
    sh.split = smoothstep(0.4, 0.3, sh.grain) * weathering
    sh.to_nail = length(abs(sh.board.offset) - Vec2(board_length / 2 - 0.2, 0.25))
    sh.nail = smoothstep(0.05, 0.035, sh.to_nail)

    sh.bleached = saturate(weathering * (sh.luck.z + 3 * sh.grain - 1.1))
    sh.wood = mix(color, (0.33, 0.3, 0.26), sh.bleached) * mix(0.6, 1.2, sh.luck.x)
    sh.wood *= mix(0.4, 1.6, sh.grain) * (1 - 0.9 * sh.split) * smoothstep(-0.15, 0.2, sh.to_nail)
    return PBR(
        base_color=mix(sh.wood, (0.04, 0.025, 0.02), sh.nail) * mix(0.1, 1, sh.face),
        roughness=mix(0.65, 0.9, sh.bleached),
        occlusion=mix(0.3, 1, sh.face),
        height=(0.008 * sh.face + 0.004 * sh.grain - 0.002 * sh.split) / scale,
    )
