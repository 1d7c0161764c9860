"""Each mistake raises its error at the line marked `#!`, with a mend."""

import textwrap
import traceback

import pytest

from shadeloom.edsl.errors import *

HEAD = """\
from shadeloom import *
import math
@function
def grow(sh, x: InOut[Float]):
    x.value += 1
@kernel
def case(sh, x: Float, n: Int, v: Vec3, c: Color, given: Buffer[Float], out: Output[Float],
         counts: Atomic[Int]):
"""

# A body has its lines joined by " / ", and each ">" at the start of one indents it.
MISTAKES = [
    (PythonControlFlow, "sh.if_", "if x > 0: out[0] = 1 #!"),
    (PythonControlFlow, "sh.if_", "while x > 0: out[0] = 1 #!"),
    (PythonControlFlow, "&", "sh.b = x > 0 and n > 0 #!"),
    (PythonControlFlow, "|", "sh.b = x > 0 or n > 0 #!"),
    (PythonControlFlow, "~", "sh.b = not x > 0 #!"),
    (PythonControlFlow, "(a < b) & (b < c)", "sh.b = 0 < x < 1 #!"),
    (PythonControlFlow, "select", "sh.b = 1 if x > 0 else 2 #!"),
    (PythonControlFlow, "select", "sh.b = n in (1, 2) #!"),
    (PythonControlFlow, "sh.for_", "for k in range(n): pass #!"),
    (PythonControlFlow, "sh.for_", "for k in given: pass #!"),
    (PythonControlFlow, ".count", "len(given) #!"),
    (PythonControlFlow, "Array", "[1, 2][n] #!"),
    (PythonControlFlow, "Array", "{1: 2}[n] #!"),
    (PythonControlFlow, "Shadeloom's sin", "math.sin(x) #!"),
    (PythonControlFlow, "Int(", "int(x) #!"),
    (PythonControlFlow, "lambda", "with sh.while_(x > 0): pass #!"),
    (OutOfScope, "var(", "with sh.if_(x > 0): / >sh.y = x / out[0] = sh.y #!"),
    (OutOfScope, "from line 10", "with sh.if_(x > 0): / >y = x + 1 / out[0] = y #!"),
    (OutOfScope, "var(", "y = x / with sh.if_(x > 0): / >y = x + 1 / out[0] = y #!"),
    (OutOfScope, "var(", "with sh.for_(n) as i: / >out[i] = 1 / out[i] = 2 #!"),
    (OutOfScope, "argument", "y = x + 1 / @function / def f(sh): / >return y * 2 #! / f()"),
    (OutOfScope, "own", "@function / def f(a: Float): / >sh.y = a #! / f(x)"),
    (NotAVariable, "v itself", "sh.v = var(v) / w = sh.v / w.x = 1 #!"),
    (NotAVariable, "y itself", "sh.y = var(x) / y = sh.y / grow(y) #!"),
    (PythonStateChanged, "sh.amp = var", "amp = 1.0 / with sh.for_(n): #! / >amp *= 0.5"),
    (PythonStateChanged, "sh._a = var", "_a = 1.0 / with sh.for_(n): #! / >_a *= 0.5"),
    (PythonStateChanged, "sh.y = var", "y = x / with sh.for_(n): #! / >y = y * 2"),
    (PythonStateChanged, "sh.y = var", "y = x + 1 / with sh.for_(n): #! / >y += 1"),
    (PythonStateChanged, "sh.y = var", "y = Float(0) / with sh.for_(n): #! / >y += x"),
    (PythonStateChanged, "sh.y = var", "y = (1, 2) / with sh.for_(n): #! / >y = y[::-1]"),
    (PythonStateChanged, "branch", "y = 0 / with sh.if_(x > 0): #! / >y = 1 / out[0] = y"),
    (PythonStateChanged, "branch", "y = None / with sh.if_(x > 0): #! / >y = x / print(y)"),
    (PythonStateChanged, "branch", "y = var(0.0) / with sh.if_(x > 0): #! / >y = 1.0 / out[0] = y"),
    (PythonStateChanged, "sh.g = var", "global g / g = 1 / with sh.for_(n): #! / >g += 1"),
    (
        PythonStateChanged,
        "sh.amp = var",
        "def each(): / >with sh.for_(n) as i: yield / amp = 1.0 / for _ in each(): #! / >amp /= 2",
    ),
    (MisplacedStatement, "right after an if_", "with sh.else_(): pass #!"),
    (MisplacedStatement, "right after an if_", "with sh.elif_(x > 0): pass #!"),
    (
        MisplacedStatement,
        "right after",
        "with sh.if_(x > 0): out[0] = 1 / out[1] = 1 / with sh.else_(): out[0] = 2 #!",
    ),
    (
        MisplacedStatement,
        "right after",
        "with sh.if_(x > 0): out[0] = 1 / with sh.else_(): pass / with sh.else_(): pass #!",
    ),
    (
        MisplacedStatement,
        "@function",
        (
            "def test(): / >with sh.if_(n > 0): out[1] = 1 / >return n > 1 / "
            "with sh.if_(x > 0): out[0] = 1 / with sh.elif_(test()): out[0] = 2 #!"
        ),
    ),
    (MisplacedStatement, "`with`", "sh.if_(x > 0) #! / out[0] = 1"),
    (MisplacedStatement, "sh.for_", "sh.break_() #!"),
    (MisplacedStatement, "move it", "with sh.if_(x > 0): / >barrier() #!"),
    (MisplacedStatement, "move it", "with sh.if_(x > 0): sh.return_() / barrier() #!"),
    (MisplacedStatement, "barrier", "with sh.for_(n): / >barrier() / >sh.break_() #!"),
    (MissingReturn, "end it with return", "@function #! / def f(a: Float) -> Float: a * 2 / f(x)"),
    (
        MissingReturn,
        "end it with return",
        "@function #! / def f(sh): / >with sh.if_(x > 0): sh.return_(1.0) / f()",
    ),
    (
        MissingReturn,
        "end it with return",
        (
            "@function #! / def f(sh): / >with sh.while_(lambda: True): / "
            ">>with sh.if_(x > 0): sh.break_() / >>sh.return_(1.0) / f()"
        ),
    ),
    (Recursion, "use a loop", "@function / def f(a: Float): / >return f(a) #! / f(x)"),
    (Recursion, "deep", "@function / def f(sh, k: int): / >return f(k + 1) #! / f(0)"),
    (PythonControlFlow, "sh.return_", "with sh.if_(x > 0): #! / >return / out[0] = 1"),
    (
        PythonControlFlow,
        "sh.return_",
        "i = thread_index() / with sh.if_(x > 0): #! / >out[i] = 0 / >return / out[i] = 1",
    ),
    (
        PythonControlFlow,
        "sh.return_",
        "@function / def f(sh): / >with sh.for_(n): #! / >>return 1.0 / >return 2.0 / f()",
    ),
    (
        PythonControlFlow,
        "sh.return_",
        (
            "def f(): / >sh.y = var(x) / >with sh.if_(x > 0): #! / >>sh.y = 1 / >>return x / "
            ">return x + 1 / out[0] = f()"
        ),
    ),
    (PythonControlFlow, "sh.break_", "for k in range(3): / >with sh.if_(x > k): #! / >>break"),
    (
        PythonControlFlow,
        "exception",
        "try: / >with sh.if_(x > 0): #! / >>raise KeyError / except KeyError: pass",
    ),
    (NotAVariable, "sh.y = var(", "sh.y = 0.0 / with sh.if_(x > 0): / >sh.y = 1.0 #!"),
    (NotAVariable, "without var", "sh.y = var(x) / with sh.for_(n): / >sh.y = var(x) #!"),
    (NotAVariable, "sh.name = var", "y = var(x) / y += 1 #!"),
    (NotAVariable, "sh.name = var", "v.x = 1 #!"),
    (NotAVariable, "must be a variable", "grow(x) #!"),
    (NotAVariable, "v has changed", "sh.v = var(v) / w = sh.v / sh.v = -v / w.x = 1 #!"),
    (TooLarge, "Buffer", "sh.y = var(Array[Float, 2048]) #!"),
    (TooLarge, "Buffer", "Array([x] * 2048)[n] #!"),
    (TooLarge, "sh.for_", "sh.m = var(n) / for k in range(4000): / >sh.m = sh.m * 31 + k #!"),
    (
        TooLarge,
        "inlined",
        "@function / def f(sh, k): / >return f(k - 1) + f(k - 1) if k else x #! / f(40)",
    ),
    (NotAVariable, "Output", "given[0] = 1 #!"),
    (
        NotAVariable,
        "a.value",
        "@function / def f(a: InOut[Float]): / >a += 1 #! / sh.y = var(x) / f(sh.y)",
    ),
    (TypeMismatch, "Float(", "n * 0.5 #!"),
    (TypeMismatch, "Float(", "x + n #!"),
    (TypeMismatch, "Vec3(", "v + c #!"),
    (TypeMismatch, "not a number", "x * (x > 0) #!"),
    (TypeMismatch, "compare it", "with sh.if_(n): pass #!"),
    (TypeMismatch, "any(", "with sh.if_(v > 0): pass #!"),
    (TypeMismatch, "whole number", "sh.y = var(0) / sh.y = x #!"),
    (TypeMismatch, "counts.add(", "counts[n] += 1 #!"),
    (TypeMismatch, "out of range", "v[3] #!"),
    (TypeMismatch, "Array(", "sh.y = var([0.0] * 8) #!"),
    (TypeMismatch, "sh, and is implied", "grow(sh, x) #!"),
    (UnknownName, "sh.break_?", "with sh.for_(n): getattr(sh, 'break')() #!"),
    (UnknownName, "assign it first", "out[0] = sh.y #!"),
]


def traced(body):
    rows = [row.lstrip(">").rjust(len(row) + 3 * row.split()[0].count(">")) for row in body]
    text = HEAD + textwrap.indent("\n".join(rows), "    ")
    names = {}
    exec(compile(text, "<Text>", "exec"), names)
    return names["case"], text[: text.index("#!")].count("\n") + 1


@pytest.mark.parametrize(("kind", "mend", "body"), MISTAKES, ids=[each[2] for each in MISTAKES])
def test_a_mistake_names_its_line_and_its_mend(kind, mend, body):
    case, line = traced(body.split(" / "))
    with pytest.raises(kind) as caught:
        case.program()
    assert caught.value.location == ("<Text>", line)
    assert mend in caught.value.message


@pytest.mark.parametrize("whole", [False, True])
def test_tracebacks_show_only_the_users_frames(whole, monkeypatch):
    monkeypatch.setenv("SHADELOOM_FULL_TRACEBACK", "1" if whole else "")
    case, _ = traced(["@function", "def f(a: Float): return a + n #!", "f(x)"])
    with pytest.raises(TypeMismatch) as caught:
        case.run()
    files = [frame.filename for frame in traceback.extract_tb(caught.value.__traceback__)]
    assert (files == [__file__, "<Text>", "<Text>"]) != whole
