"""Variants of a finished kernel that report on its loops. They need its source, not its Python.

Each has one more binding, STATUS, of two UInts. The first starts as 0, and stays so if all is well.
No traced name has a doubled underscore, so those that are added here collide with none.
"""

from __future__ import annotations

import math
import re
from dataclasses import replace

from ..program import GRID_OFFSET, Binding, Layout, Program
from ..tracer.location import Location

STATUS = Binding("loops:status", Layout("UInt", "u32"), True, 1, GRID_OFFSET + 3)  # a spare word

_LINE_BITS = 28
_LOOP = re.compile(r"^ +(?:for \(.*\)|while \(.*\)|loop) \{$", re.MULTILINE)
_WGSL_ENTRY = re.compile(r"^(@compute .*)\nfn \w+\(@builtin\(\w+\) (.*)$", re.MULTILINE)

# A driver that has stopped looping gives every later loop one round, whatever its test says.
_WGSL_CANARY = """\
@group(0) @binding({slot}) var<storage, read_write> loop__status: array<u32>;
{attributes}
fn {entry}(@builtin(global_invocation_id) invocation: vec3u) {{
    {run}
    var rounds = 0u;
    loop {{ rounds++; if (rounds >= arrayLength(&loop__status)) {{ break; }} }}
    if (rounds < 2u) {{ loop__status[0] = 1u; }}
}}"""

# Fuel mostly runs out in some short inner loop. So the blame goes to the innermost loop that has
# used over half of it since it began, and only failing that to the innermost of all.
_WGSL_METER = """\
@group(0) @binding({slot}) var<storage, read_write> loop__status: array<atomic<u32>>;
var<private> loop__fuel: u32;
var<private> loop__used: u32;
var<private> loop__rank: u32;
fn loop__begin() -> u32 {{ loop__used++; return loop__used; }}
fn loop__is_out(number: u32, began: u32) -> bool {{
    if (loop__begin() <= loop__fuel) {{ return false; }}
    let rank = select(1u, 2u, loop__used - began > loop__fuel / 2u);
    if (rank > loop__rank) {{
        loop__rank = rank;
        atomicMax(&loop__status[0], (rank << {bits}u) | number);
    }}
    return true;
}}
{attributes}
fn {entry}(@builtin(global_invocation_id) invocation: vec3u) {{
    loop__fuel = atomicLoad(&loop__status[1]);
    {run}
}}"""
_CUDA_METER = """\
struct loop__meter {{ unsigned* status; unsigned fuel, used, rank; }};
__shared__ loop__meter loop__meters[{threads}];
__device__ loop__meter& loop__own() {{
    return loop__meters[threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)];
}}
__device__ unsigned loop__begin() {{ return ++loop__own().used; }}
__device__ bool loop__is_out(unsigned number, unsigned began) {{
    loop__meter& meter = loop__own();
    if (loop__begin() <= meter.fuel) {{ return false; }}
    const unsigned rank = meter.used - began > meter.fuel / 2u ? 2u : 1u;
    if (rank > meter.rank) {{
        meter.rank = rank;
        atomicMax(meter.status, (rank << {bits}u) | number);
    }}
    return true;
}}"""


def has_loops(program: Program) -> bool:
    """Whether it has a traced loop."""
    return _LOOP.search(program.source) is not None


def with_canary(program: Program) -> Program:
    """A WGSL kernel that sets the status if the driver has ended its loops early."""
    return _wrapped(program, program.source, _WGSL_CANARY, "loop__status[0]")


def metered(program: Program) -> Program:
    """A kernel whose threads each loop for at most as many rounds as the second status word says.

    If one runs out, `blamed` reads the first word.
    """
    rows = program.source.split("\n")
    declare = "let" if program.target == "wgsl" else "const unsigned"
    for number, row in enumerate(rows, 1):
        if _LOOP.match(row):
            began = f"loop__began{number}"
            check = f"if (loop__is_out({number}u, {began})) {{ break; }}"
            rows[number - 1] = f"{declare} {began} = loop__begin(); {row} {check}"
    source = "\n".join(rows)
    if program.target == "wgsl":
        return _wrapped(program, source, _WGSL_METER, "atomicLoad(&loop__status[0])")
    start = "loop__own() = {loop__status, loop__status[1], 0u, 0u};"
    if "__syncthreads" not in source:
        start += " if (loop__status[0]) { return; }"
    source = source.replace("\n) {\n", f"\n, unsigned* loop__status) {{ {start}\n")
    head = _CUDA_METER.format(threads=math.prod(program.workgroup), bits=_LINE_BITS)
    return replace(
        program,
        source=f"{head}\n{source}",
        bindings=(*program.bindings, STATUS),
        lines=(None,) * (head.count("\n") + 1) + program.lines,
    )


def blamed(program: Program, status: int) -> Location | None:
    """The loop of `program` in which its metered variant ran out of fuel."""
    return program.origin_of(status % 2**_LINE_BITS)


def _wrapped(program: Program, source: str, template: str, status: str) -> Program:
    """The entry point becomes a function, so that something can follow all of its returns."""
    (found,) = _WGSL_ENTRY.finditer(source)
    run = "loop__kernel(invocation);"
    if "workgroupBarrier" not in source:  # once one thread has failed, the rest need not start
        run = f"if ({status} == 0u) {{ {run} }}"
    tail = template.format(
        slot=len(program.bindings) + 1,
        attributes=found[1],
        entry=program.entry,
        run=run,
        bits=_LINE_BITS,
    )
    before, after = source[: found.start()], source[found.end() :]
    return replace(
        program,
        source=f"{before}\nfn loop__kernel({found[2]}{after}{tail}\n",
        bindings=(*program.bindings, STATUS),
        lines=program.lines + (None,) * (tail.count("\n") + 1),
    )
