"""Kernels at the stated limits on local arrays, in the forms that FXC finds hardest."""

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
