"""The same noise in Taichi, written the plain way. Taichi reads this file's source to compile it.

As a script, `taichi_peer.py SIZE OUT.npy` prints the seconds of its first call and of later ones.
"""

# mypy: ignore-errors

import sys
import time

import numpy as np
import taichi as ti

SIZE, REPEATS = int(sys.argv[1]), 100
ti.init(arch=ti.cuda, enable_fallback=False, offline_cache=False)
out = ti.field(ti.f32, (SIZE, SIZE))


@ti.func
def stir(a: ti.u32, b: ti.u32, turn: ti.template()) -> ti.u32:
    return (a ^ b) - ((b << turn) | ti.bit_shr(b, 32 - turn))


@ti.func
def corner(cell: ti.math.ivec3, p: ti.math.vec3) -> ti.f32:
    a, b, c = ti.cast(cell, ti.u32) + ti.u32(0xDEADBF08)
    c = stir(c, b, 14)
    a = stir(a, c, 11)
    b = stir(b, a, 25)
    c = stir(c, b, 16)
    a = stir(a, c, 4)
    b = stir(b, a, 14)
    h = stir(c, b, 24) & 15
    u = ti.select(h < 8, p.x, p.y)
    v = ti.select(h < 4, p.y, ti.select((h & 13) == 12, p.x, p.z))
    return ti.select((h & 1) != 0, -u, u) + ti.select((h & 2) != 0, -v, v)


@ti.func
def perlin(p: ti.math.vec3) -> ti.f32:
    cell, f = ti.floor(p, ti.i32), p - ti.floor(p)
    w = f * f * f * (f * (f * 6 - 15) + 10)
    edges = ti.math.vec4(0)
    for j, k in ti.static(ti.ndrange(2, 2)):
        low, high = ti.Vector([0, j, k]), ti.Vector([1, j, k])
        edges[j + 2 * k] = ti.math.mix(
            corner(cell + low, f - low), corner(cell + high, f - high), w.x
        )
    faces = ti.math.mix(edges.xz, edges.yw, w.y)
    return 0.982 * ti.math.mix(faces.x, faces.y, w.z)


@ti.kernel
def fractal():  # Taichi refuses `-> None`
    for y, x in out:
        p = ti.math.vec3(x / SIZE, y / SIZE, 0.37 + 0.1 * (x / SIZE)) * 5
        total, amplitude = 0.0, 1.0
        for _ in range(7):
            total += amplitude * perlin(p)
            amplitude *= 0.5
            p *= 2
        out[y, x] = 0.5 + 0.5 * total / 1.984375


def seconds(calls: int) -> float:
    started = time.perf_counter()
    for _ in range(calls):
        fractal()
    ti.sync()
    return (time.perf_counter() - started) / calls


out.fill(0)
print(seconds(1), min(seconds(REPEATS) for _ in range(3)))
np.save(sys.argv[2], out.to_numpy())
