"""Graphs that between them use every kind of step, with what numpy says of them."""

import numpy as np

from shadeloom import *


@kernel
def average(sh, old: Image[Float], new: OutputImage[Float], reach: Int = 1, gain: Float = 1.0):
    sh.at = thread_position().xy
    sh.far = IVec2((sh.at.x + reach) % old.width, sh.at.y)
    new[sh.at] = (old[sh.at] + old[sh.far]) * 0.5 * gain


@graph
def smooth(g, image: Image[Float], out: OutputImage[Float], passes: Int = 3, gain: Float = 1.0):
    """Averages each texel with the next, again and again."""
    spare = g.like(out)
    g.copy(image, out)
    with g.repeat(passes):
        g.dispatch(average, old=out, new=spare, gain=gain)
        g.swap(out, spare)


def smoothed(image, passes=3, gain=1.0):
    image = np.float32(image)
    for _ in range(passes):
        image = (image + np.roll(image, -1, 1)) * np.float32(0.5) * np.float32(gain)
    return image


@kernel
def add_earlier(sh, old: Buffer[Int], new: Output[Int], distance: Int):
    sh.i = thread_index()
    new[sh.i] = old[sh.i] + select(sh.i >= distance, old[sh.i - distance], 0)


@kernel
def pick(sh, values: Buffer[Int], weights: Buffer[Int], out: Output[Int], where: IVec2):
    out[thread_index()] += values[where.x * thread_index() + where.y] * weights[thread_index() % 2]


@graph
def scan(g, values: Buffer[Int], sums: Output[Int], some: Output[Int], every: Int = 4):
    """Running sums, and every few of them, with alternating signs."""
    g.default_size(some, values.count // every)
    spare = g.like(values)
    g.copy(values, sums)
    with g.repeat((values.count - 1).bit_length()) as level:
        g.dispatch(add_earlier, old=sums, new=spare, distance=1 << level)
        g.swap(sums, spare)
    g.clear(some)
    with g.if_((every > 1) | (g.frame > 0)):
        g.dispatch(pick, values=sums, weights=[1, -1], out=some, where=(every, every - 1))


def scanned(values, every=4):
    sums = np.cumsum(values)
    some = sums[every - 1 :: every]
    return sums, some * (-1) ** np.arange(len(some)) * (every > 1)
