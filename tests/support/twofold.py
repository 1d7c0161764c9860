"""One script, run as a shader and as the plain Python that it means.

A script defines `@function def program(sh, a: Int, b: Int) -> Int`. Its plain form has Python's
statements in place of `sh`'s, and uses nothing of Shadeloom. Neither has a source file.
"""

import inspect
import re
from types import SimpleNamespace

import numpy as np

import shadeloom as sl

FILE = "<Text>"
INPUTS = [(-3, 2), (0, 0), (1, 5), (2, -1), (4, 3), (7, 1)]
_PLAIN_STATEMENTS = [
    (r"with sh\.(if|elif)_\((.*)\):", r"\1 \2:"),
    (r"with sh\.else_\(\):", "else:"),
    (r"with sh\.for_\((.*)\) as (\w+):", r"for \2 in range(\1):"),
    (r"with sh\.for_\((.*)\):", r"for _round in range(\1):"),
    (r"with sh\.while_\(lambda: (.*)\):", r"while \1:"),
    (r"sh\.(break|continue)_\(\)", r"\1"),
    (r"sh\.return_\((.*)\)", r"return \1"),
]


def _plain_function(python):
    if next(iter(inspect.signature(python).parameters), None) != "sh":
        return python
    return lambda *given, **named: python(SimpleNamespace(), *given, **named)


_PLAIN_NAMES = {
    "function": _plain_function,
    "var": lambda value: value,
    "select": lambda condition, chosen, other: chosen if condition else other,
    "Int": int,
    "Float": float,
    "Bool": bool,
    "Array": list,
    "constant": list,
    "IVec2": lambda *items: list(items),
    "IVec3": lambda *items: list(items),
}


def plain_results(text):
    """Each input gets a run of the whole script, as each thread has the world to itself."""
    for pattern, statement in _PLAIN_STATEMENTS:
        text = re.sub(pattern, statement, text)
    code, results = compile(text, FILE, "exec"), []
    for given in INPUTS:
        exec(code, names := dict(_PLAIN_NAMES))
        results.append(int(names["program"](*given)))
    return results


def defined(text):
    exec(compile(text, FILE, "exec"), names := {name: getattr(sl, name) for name in sl.__all__})
    return names


def as_kernel(texts):
    programs = [defined(text)["program"] for text in texts]

    @sl.kernel
    def every_script(sh, given: sl.Buffer[sl.IVec2], out: sl.Output[sl.Int]):
        sh.i = sl.thread_index()
        sh.pair = given[sh.i]
        for number, program in enumerate(programs):
            out[number * len(INPUTS) + sh.i] = program(sh.pair.x, sh.pair.y)

    return every_script


def traced_results(texts, backend="wgpu"):
    """A row for each script, from one compilation."""
    count = len(texts) * len(INPUTS)
    out = as_kernel(texts).run(given=INPUTS, out=count, grid=len(INPUTS), backend=backend)
    return np.reshape(out, (len(texts), -1)).tolist()


def spelled_out(rows):
    """Rows are joined by " / ", and each ">" at the start of one indents it."""
    return [re.sub("^>+", lambda marks: "    " * len(marks[0]), row) for row in rows.split(" / ")]


def script(short):
    """From a body that adds to `sh.t`. What stands before a " || " goes at file scope."""
    top, _, body = short.rpartition(" || ")
    head = ["@function", "def program(sh, a: Int, b: Int) -> Int:"]
    rows = ["sh.t = var(0)", *spelled_out(body), "return sh.t"]
    modules = "import collections, contextlib, dataclasses, functools, itertools, random, types"
    lines = [modules, "import numpy as np", *spelled_out(top), *head]
    return "\n".join([*lines, *("    " + row for row in rows)])


def marked_line(text):
    return text[: text.index("#!")].count("\n") + 1
