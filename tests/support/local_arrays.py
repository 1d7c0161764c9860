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
        push(sh.stack, values[i] * Float(thread_index()))
    out[thread_index()] = sh.stack.items[thread_index() % 8]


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
class Ledger(Generic[N]):
    flags: Array[Bool, 18]
    rows: Array[Array[IVec3, N], 2]
    cells: Array[Cell, 2]
    total: UInt


@function
def shifted(sh, ledger: Ledger[N], by: Int):
    size = len(ledger.rows[0])
    sh.moved = var(ledger)
    with sh.for_(size) as i:
        sh.moved.rows[by % 2][i] = ledger.rows[1 - by % 2][(i + by) % size]
    with sh.if_(by > 5):
        sh.return_(ledger)
    return sh.moved


@function
def overwrite(sh, row: InOut[Array[IVec3, N]], old: Array[IVec3, N]):
    with sh.for_(len(old)) as i:
        row.value[i] = old[len(old) - 1 - i] + 1


@function
def both(sh, ledger: Ledger[N], at: Int):
    return ledger.rows[at % 2], ledger.total + 1


@kernel
def passed_round(sh, values: Buffer[Float], out: Output[Float], size: int = 50):
    """Large values as arguments, results, parts of each other and copies, of every scalar type."""
    sh.me = thread_index()
    sh.ledger = var(Ledger[size])
    with sh.for_(values.count) as i:
        sh.ledger.flags[(i + sh.me) % 18] = values[i] > 0.3
        sh.ledger.rows[i % 2][(i + sh.me) % size] = IVec3(i, -sh.me, Int(values[i] * 99))
        sh.ledger.cells[i % 2].marks[i % 4].y = values[i]
        sh.ledger.cells[i % 2].turn = Mat3(*[Vec3(values[i])] * 3)
        sh.ledger.total += UInt(i) + 0xF0000000
    sh.before = sh.ledger
    sh.ledger = shifted(sh.ledger, sh.me % 8)
    overwrite(sh.ledger.rows[sh.me % 2], sh.ledger.rows[0])
    row, total = both(sh.ledger, sh.me // 2)
    sh.row = var(row)
    overwrite(sh.row, sh.row)
    sh.pair = Array([sh.row, sh.before.rows[1]])
    sh.sum = var(Float(total >> 20) + sh.ledger.cells[sh.me % 2].turn[1].y)
    with sh.for_(size) as i:
        sh.sum += Float(sh.pair[i % 2][i].zy.x * i + sh.row[i].y + (i & sh.ledger.rows[1][i].x))
        sh.sum += select(sh.ledger.flags[i], sh.before.cells[i % 2].marks[i % 4].y, 2.0)
    out[sh.me] = sh.sum


@kernel
def exchanged(sh, values: Buffer[Float], out: Output[Float], size: int = 200):
    """To and from workgroup memory and tables."""
    start = Array([Array([float(row * size + k) for k in range(size)]) for row in range(2)])
    sh.me = thread_index()
    with sh.if_(sh.me > 90):  # Names at file scope are given again when their block has closed.
        sh.piles = sh.push = UInt(sh.me)
        out[sh.me] = Float(sh.piles + sh.push)
    sh.piles = shared(Array[Stack[Float, size], 4])
    sh.own = var(Stack[Float, size](start[sh.me % 2], sh.me % 7))
    push(sh.own, values[sh.me % 30])
    with sh.if_(sh.me % 64 < 4):
        sh.piles[sh.me % 4] = sh.own
    barrier()
    sh.other = var(sh.piles[(sh.me + 1) % 4])
    push(sh.other, sh.own.items[size - 1])
    out[sh.me] += sh.other.items[sh.me % 9] + sh.piles[sh.me % 4].items[sh.me % 5]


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
            blocks.enter_context(
                sh.for_(values.count) if level < loops else sh.if_(values[level] > 0)
            )
        sh.sum += values[thread_index()]
    out[thread_index()] = sh.sum


@struct
class Entry:
    is_on: Bool
    place: Vec3
    steps: Array[IVec2, 2]
    mask: UInt


@kernel
def constants(sh, values: Buffer[Float], out: Output[Float]):
    """A table with each spelling of a literal."""
    first = Entry(True, Vec3(0.25), [IVec2(-(2**31), -3), IVec2(7)], 0xFFFFFFF0)
    second = Entry(False, Vec3(-1.5, 1e-7, 3e20), Array[IVec2, 2](), 9)
    sh.entry = var(Array([first, second, first])[thread_index() % 3])
    with sh.if_(thread_index() % 7 == 0):
        sh.entry = constant(Entry(True, second.place, first.steps, 0xFFFFFFF1), "third")
    sh.k = thread_index() // 3
    sh.step = sh.entry.steps[sh.k % 2][sh.k // 2 % 2] % 1000
    sh.place = select(sh.entry.is_on, values[sh.k % 30], 2.0) * sh.entry.place[sh.k % 3]
    out[thread_index()] = sh.place + Float(sh.step) + Float(sh.entry.mask % 1000)


@kernel
def long_elements(sh, values: Buffer[Float], out: Output[Array[Float, 72]]):
    out[thread_index()] = [values[k % 30] * k + Float(thread_index()) for k in range(72)]


AT_THE_LIMITS = {
    "a stack of 64": lambda: stacked.program(size=64),
    "a stack of 1,023": lambda: stacked.program(size=1023),
    "two arrays of 1,024": lambda: many.program(count=2),
    "twenty arrays of 1,024": lambda: many.program(count=20),
    "seventy arrays of 64": lambda: many.program(count=70, size=64),
    **{
        each.name: each.program
        for each in (nested, passed_round, exchanged, tables, tiled, elements, parameters, deep)
    },
}
