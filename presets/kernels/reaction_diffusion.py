"""Grows a tiling pattern of mazes, spots or coral: Gray and Scott's reaction and diffusion."""

from typing import Any

from shadeloom import *


@kernel
def sow(sh: Shader, state: OutputImage[Vec2], seed: Int) -> None:
    """x is the food, and y what feeds on it, which starts in scattered patches."""
    sh.at = thread_position().xy
    sh.patch = Vec3(Vec2((sh.at + 2) % state.size // 4), Float(seed))
    sh.is_sown = textures.white_noise(sh.patch).value > 0.88
    state[sh.at] = select(sh.is_sown, Vec2(0.25, 0.5), Vec2(1, 0))


@kernel
def react(sh: Shader, old: Image[Vec2], new: OutputImage[Vec2], feed: Float, kill: Float) -> None:
    sh.at = thread_position().xy
    sh.before = select(sh.at > 0, sh.at, old.size) - 1
    sh.after = select(sh.at + 1 < old.size, sh.at + 1, 0)
    xs, ys = (sh.before.x, sh.after.x), (sh.before.y, sh.after.y)
    sh.here = old[sh.at]
    sh.sides = sum(old[x, sh.at.y] for x in xs) + sum(old[sh.at.x, y] for y in ys)
    sh.corners = sum(old[x, y] for x in xs for y in ys)
    sh.spread = (0.2 * sh.sides + 0.05 * sh.corners - sh.here) * (0.5, 0.25)
    sh.eaten = sh.here.x * sh.here.y**2
    sh.change = Vec2(feed * (1 - sh.here.x) - sh.eaten, sh.eaten - (feed + kill) * sh.here.y)
    new[sh.at] = saturate(sh.here + sh.spread + sh.change)


@kernel
def enlarge(sh: Shader, state: Image[Vec2], pattern: OutputImage[Float]) -> None:
    sh.at = thread_position().xy
    sh.uv = (Vec2(sh.at) + 0.5) / Vec2(pattern.size)
    pattern[sh.at] = smoothstep(0.05, 0.35, state.sample(sh.uv, "cubic").y)


@graph
def reaction_diffusion(
    g: Any,
    pattern: OutputImage[Float],
    feed: Float = param(0.037, min=0.01, max=0.1, description="0.03 with kill 0.062 gives spots"),
    kill: Float = param(0.06, min=0.04, max=0.07, description="Higher breaks stripes into spots"),
    steps: Int = param(3000, min=0, max=100_000, description="How long it grows"),
    cells: Int = param(192, min=8, max=4096, description="Across the image: more is finer"),
    seed: Int = param(0, min=0, max=1000, description="Picks another pattern"),
) -> None:
    state = g.image(Vec2, (cells, g.max(cells * pattern.height // pattern.width, 1)))
    spare = g.like(state)
    g.dispatch(sow, state=state, seed=seed)
    with g.repeat(steps):
        g.dispatch(react, old=state, new=spare, feed=feed, kill=kill)
        g.swap(state, spare)
    g.dispatch(enlarge, state=state, pattern=pattern)
