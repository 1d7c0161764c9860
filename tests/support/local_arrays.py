"""Kernels at the stated limits on local arrays, in the forms that FXC finds hardest."""

from contextlib import ExitStack
from typing import Generic, TypeVar

from shadeloom import *

T, N = TypeVar("T"), TypeVar("N")


@struct
class Stack(Generic[T, N]):
    items: Array[T, N]
    count: Int = 0


@function
def push(sh, stack: InOut[Stack[T, N]], item: T):
    stack.value.items[stack.value.count] = item
    stack.value.count += 1


@kernel
def stacked(sh, values: Buffer[Float], out: Output[Float], size: int = 8):
    sh.stack = var(Stack[Float, size])
    with sh.for_(values.count) as i, sh.if_(values[i] > 0):
        push(sh.stack, values[i])
    out[thread_index()] = sh.stack.items[thread_index()]


@struct
class Cell:
    marks: Array[Vec2, 4]
    turn: Mat3


@kernel
def nested(sh, values: Buffer[Float], out: Output[Float]):
    sh.rows = var(Stack[Cell, 3])
    sh.cells = var(Array[Cell, 3]())
    sh.grid = var(Array[Array[Float, 4], 3]())
    with sh.for_(values.count) as i:
        sh.rows.items[i % 3].marks[i % 4].y = values[i]
        sh.cells[i % 3].marks[i % 4] = Vec2(values[i])
        sh.grid[i % 3][i % 4] = values[i]
    sh.i = thread_index()
    out[sh.i] = sh.rows.items[sh.i % 3].marks[sh.i % 4].y + sh.grid[sh.i % 3][sh.i % 4]
    out[sh.i] += sh.cells[sh.i % 3].marks[sh.i % 4].x


@kernel
def many(sh, values: Buffer[Float], out: Output[Float], count: int = 5, size: int = 1024):
    names = [f"array_{number}" for number in range(count)]
    for name in names:
        setattr(sh, name, var(Array[Float, size]()))
    with sh.for_(values.count) as i:
        for number, name in enumerate(names):
            getattr(sh, name)[i * (number + 1)] = values[i]
    out[thread_index()] = sum(getattr(sh, name)[thread_index()] for name in names)


@struct
class Ledger:
    flags: Array[Bool, 70]
    rows: Array[Array[IVec3, 50], 2]
    cells: Array[Cell, 9]
    total: UInt


@function
def shifted(sh, ledger: Ledger, by: Int):
    sh.moved = var(ledger)
    with sh.for_(50) as i:
        sh.moved.rows[by % 2][i] = ledger.rows[1 - by % 2][(i + by) % 50]
    with sh.if_(by > 5):
        sh.return_(ledger)
    return sh.moved


@function
def overwrite(sh, row: InOut[Array[IVec3, 50]], old: Array[IVec3, 50]):
    with sh.for_(50) as i:
        row.value[i] = old[49 - i] + 1


@function
def both(sh, ledger: Ledger, at: Int):
    return ledger.rows[at % 2], ledger.total + 1


@kernel
def passed_round(sh, values: Buffer[Float], out: Output[Float]):
    """Large values as arguments, results, parts of each other and copies, of every scalar type."""
    sh.me = thread_index()
    sh.ledger = var(Ledger)
    with sh.for_(values.count) as i:
        sh.ledger.flags[i + sh.me % 9] = values[i] > 0.3
        sh.ledger.rows[i % 2][(i + sh.me) % 50] = IVec3(i, -sh.me, Int(values[i] * 99))
        sh.ledger.cells[i % 9].marks[i % 4].y = values[i]
        sh.ledger.cells[i % 9].turn = Mat3(*[Vec3(values[i])] * 3)
        sh.ledger.total += UInt(i) + 0xF0000000
    sh.before = sh.ledger
    sh.ledger = shifted(shifted(sh.ledger, sh.me % 8), 3)
    overwrite(sh.ledger.rows[sh.me % 2], sh.ledger.rows[0])
    row, total = both(sh.ledger, sh.me // 2)
    sh.row = var(row)
    overwrite(sh.row, sh.row)
    sh.pair = Array([sh.row, sh.before.rows[1]])
    sh.sum = var(Float(total >> 20) + sh.ledger.cells[sh.me % 9].turn[1].y)
    with sh.for_(50) as i:
        sh.sum += Float(sh.pair[i % 2][i].zy.x * i + sh.row[i].y + (i & sh.ledger.rows[1][i].x))
        sh.sum += select(sh.ledger.flags[i], sh.before.cells[i % 9].marks[i % 4].y, 2.0)
    out[sh.me] = sh.sum


START = constant([Array([float(row * 200 + k) for k in range(200)]) for row in range(2)], "start")


@kernel
def exchanged(sh, values: Buffer[Float], out: Output[Float]):
    """To and from workgroup memory and tables."""
    sh.piles = shared(Array[Stack[Float, 200], 4])
    sh.me = thread_index()
    sh.own = var(Stack[Float, 200](START[sh.me % 2], sh.me % 7))
    push(sh.own, values[sh.me % 30])
    with sh.if_(sh.me % 64 < 4):
        sh.piles[sh.me % 4] = sh.own
    barrier()
    sh.other = var(sh.piles[(sh.me + 1) % 4])
    push(sh.other, sh.own.items[199])
    out[sh.me] = sh.other.items[sh.me % 9] + sh.piles[sh.me % 4].items[sh.me % 5]


@kernel
def tables(sh, values: Buffer[Float], out: Output[Float], count: int = 40):
    sh.me = thread_index()
    rows = [Array([float(row * k % 251) for k in range(128)]) for row in range(1, count + 1)]
    out[sh.me] = sum(row[sh.me % 128] for row in rows) + values[0]


@kernel
def tiled(sh, values: Buffer[Float], out: Output[Float]):
    sh.tile = shared(Array[Float, 4096])
    sh.tile[thread_index() % 64 * 64] = values[thread_index() % 30]
    barrier()
    out[thread_index()] = sh.tile[(thread_index() + 1) % 64 * 64]


@kernel
def elements(sh, given: Buffer[Array[Float, 1024]], out: Output[Array[Float, 1024]]):
    sh.row = var(given[thread_index()])
    sh.row[thread_index()] += 1
    out[thread_index()] = sh.row


@kernel
def parameters(sh, out: Output[Float], a: Array[Float, 1024], b: Array[Vec4, 256]):
    out[thread_index()] = a[thread_index()] + b[thread_index()].y


@kernel
def deep(sh, values: Buffer[Float], out: Output[Float], loops: int = 6):
    sh.sum = var(0.0)
    with ExitStack() as blocks:
        for level in range(60):
            blocks.enter_context(sh.for_(values.count) if level < loops else sh.if_(values[level] > 0))
        sh.sum += values[thread_index()]
    out[thread_index()] = sh.sum
