"""Random programs, each written twice: in the language, and in the plain Python that it means.

Floats stay small and whole, so that every target must agree exactly.
"""

import re

import numpy as np
from plain_meaning import PLAIN, Int, Names, scalars

import shadeloom as sl

VARIABLES = {
    "Int": ["sh.a", "sh.b", "sh.box.n"],
    "UInt": ["sh.u"],
    "Float": ["sh.x", "sh.v.y", "sh.box.p.z"],
    "Bool": ["sh.flag"],
    "Vec3": ["sh.v", "sh.box.p"],
}
LITERALS = {
    "Int": ["Int(0)", "Int(1)", "Int(-3)", "Int(7)", "Int(2147483647)"],
    "UInt": ["UInt(1)", "UInt(5)", "UInt(4000000000)"],
    "Float": ["Float(0)", "Float(2)", "Float(-5)"],
    "Bool": ["Bool(True)", "Bool(False)"],
    "Vec3": ["Vec3(1, -2, 3)"],
}
_INTEGER = "({T} + {T})|({T} - {T})|({T} * {T})|({T} // {T})|({T} % {T})|({T} ^ {T})|(~{T})"
_INTEGER += "|({T} >> {Int})|({T} << 3)|({T} % 7)|min({T}, {T})|select({Bool}, {T}, {T})"
_REAL = "({T} + {T})|({T} - {T})|(-{T})|max({T}, {T})|select({Bool}, {T}, {T})|({T} * 2)"
FORMS = {
    "Int": f"{_INTEGER}|Int({{Float}})|Int({{UInt}})|Int({{Bool}})|sh.cells[({{Int}} ^ a) % 7 - 1]"
    "|bump(sh.a)|bump(sh.b)|bump(sh.box.n)|first_over(sh.cells, {Int})",
    "UInt": f"{_INTEGER}|UInt({{Int}})",
    "Float": f"{_REAL}|Float({{Int}} % 64)|{{Vec3}}.x|{{Vec3}}[({{Int}} ^ a) % 5 - 1]"
    "|dot({Vec3}, (1, -1, 2))|floor({T} * 0.5)",
    "Bool": "({Int} < {Int})|({Int} % 3 == 0)|({UInt} >= {UInt})|({Float} > {Float})|(~{T})"
    "|({T} & {T})|({T} ^ {T})|({Int} % 2 != 0)|any({Vec3} > {Float})",
    "Vec3": f"{_REAL}|{{T}}.zxy|Vec3({{Float}}, {{Float}}, {{Float}})|turned({{T}})",
}
STORES = [
    "sh.a, sh.b = {Int}, {Int}",
    "sh.a, sh.b = sh.b, sh.a",
    "sh.a += {Int}",
    "sh.b = {Int}",
    "sh.box.n -= bump(sh.a)",
    "sh.box.n = {Int}",
    "sh.u = sh.u * 31 + {UInt}",
    "sh.flag = {Bool}",
    "sh.x = small({Float})",
    "sh.v = small({Vec3})",
    "sh.v = sh.v.yzx",
    "sh.v.zx = small({Vec3}).xy",
    "sh.v.xy = sh.v.yx",
    "sh.v[({Int} ^ a) % 5 - 1] = small({Float})",
    "sh.box.p.y = small({Float})",
    "sh.box = Box({Int}, small({Vec3}))",
    "sh.box = sh.box.replace(p=sh.box.p.zxy)",
    "sh.box = sh.box.flipped()",
    "sh.cells[({Int} ^ a) % 7 - 1] = {Int}",
    "sh.cells[sh.cells[0] % 4] += sh.a",
    "sh.cells = Array(sh.cells[3], {Int}, sh.cells[0], sh.cells[1])",
    "sh.cells = Array({Int}, {Int}, sh.cells[1], {Int})",
    "sh.b = bump(sh.cells[sh.a % 4])",
    "sh.a, sh.x = both({Int}, sh.v)",
]
START = """\
sh.a, sh.b, sh.u, sh.flag = var(a), var(b), var(UInt(a ^ b)), var(a < b)
sh.x, sh.v = var(Float(a % 9)), var(Vec3(Float(b % 5), 1, Float(a % 3)))
sh.box, sh.cells = var(Box(b, Vec3(4, 5, 6))), var(Array(a, b, a - b, Int(3)))"""
RESULT = "sh.a, sh.b, sh.u, sh.flag, sh.x, sh.v, sh.box, sh.cells"
_INDENT = "    "


class Writer:
    """`random` is a `random.Random`. Rows are pairs: the language's, and plain Python's."""

    def __init__(self, random):
        self.random, self.rows, self.count, self.budget = random, [], 0, 9
        for row in START.split("\n"):
            self.add(1, row)
        while self.budget > 0:
            self.statement(1, {kind: [] for kind in FORMS}, False)
            self.budget -= 1
        self.add(1, f"return {RESULT}")

    def add(self, depth, traced, plain=None):
        self.rows.append((_INDENT * depth + traced, _INDENT * depth + (plain or traced)))

    def name(self, stem):
        self.count += 1
        return f"{stem}{self.count}"

    def fill(self, pattern, known, depth=2):
        return re.sub(r"\{(\w+)\}", lambda m: self.expression(m[1], known, depth), pattern)

    def expression(self, kind, known, depth):
        choose = self.random.choice
        if depth and self.random.randrange(3):
            form = choose(FORMS[kind].split("|")).replace("{T}", f"{{{kind}}}")
            return self.fill(form, known, depth - 1)
        return choose([*VARIABLES[kind] * 2, *known[kind] * 3, choose(LITERALS[kind])])

    def block(self, depth, known, in_loop, may_jump=False):
        known = {kind: list(names) for kind, names in known.items()}
        if in_loop and not may_jump and self.random.randrange(2):
            test, word = self.fill("{Bool}", known, 1), self.random.choice(["break", "continue"])
            self.add(depth, f"with sh.if_({test}):", f"if {test}:")
            self.add(depth + 1, f"sh.{word}_()", word)
        self.add(depth, self.fill(self.random.choice(STORES), known))
        for _ in range(self.random.randrange(3)):
            self.statement(depth, known, in_loop)
        if may_jump and self.random.randrange(3 if in_loop else 2):
            word = self.random.choice(["break", "continue"] * 3 * in_loop + ["return"])
            given = RESULT if word == "return" else ""
            self.add(depth, f"sh.{word}_({given})", f"{word} {given}")

    def statement(self, depth, known, in_loop):
        self.budget -= 1
        kinds = [self.store, self.hold, self.hold]
        if depth < 5 and self.budget > 0:
            kinds += [self.branches, self.branches, self.count_up, self.repeat]
        self.random.choice(kinds)(depth, known, in_loop)

    def store(self, depth, known, _):
        self.add(depth, self.fill(self.random.choice(STORES), known))

    def hold(self, depth, known, _):
        """A Python variable or a constant, which must keep its value through later stores."""
        kind = self.random.choice(["Int", *FORMS])
        name = self.name(self.random.choice(["held", "held", "sh.constant"]))
        pattern = f"small({{{kind}}})" if kind in ("Float", "Vec3") else f"{{{kind}}}"
        self.add(depth, f"{name} = {self.fill(pattern, known, self.random.randrange(3))}")
        known[kind].append(name)

    def branches(self, depth, known, in_loop):
        for word in ["if", *["elif"] * self.random.randrange(3)]:
            test = self.fill("{Bool}", known)
            self.add(depth, f"with sh.{word}_({test}):", f"{word} {test}:")
            self.block(depth + 1, known, in_loop, may_jump=True)
        if self.random.randrange(2):
            self.add(depth, "with sh.else_():", "else:")
            self.block(depth + 1, known, in_loop)

    def count_up(self, depth, known, _):
        bounds = [
            "3",
            "{Int} % 4",
            "{Int} % 3, 5, 2",
            "4, {Int} % 3, -1",
            "1, 4, {Int} % 2 * 3 - 1",
        ]
        given, name = self.fill(self.random.choice(bounds), known, 1), self.name("i")
        self.add(depth, f"with sh.for_({given}) as {name}:", f"for {name} in count({given}):")
        self.block(depth + 1, known | {"Int": [*known["Int"], name]}, True)

    def repeat(self, depth, known, _):
        left = self.name("sh.left")
        test = self.fill(f"({left} > 0) & ({{Bool}} | ({left} > 2))", known, 1)
        self.add(depth, f"{left} = var(Int(4))")
        self.add(depth, f"with sh.while_(lambda: {test}):", f"while {test}:")
        self.add(depth + 1, f"{left} -= 1")
        self.block(depth + 1, known, True)


class Program:
    """`traced(sh, a, b)` is for a shader, and `plain(a, b)` gives every scalar that it should."""

    def __init__(self, random):
        rows = Writer(random).rows
        self.text, self._plain = (
            "\n".join(["def program(sh, a, b):", *column]) for column in zip(*rows, strict=True)
        )

    def __repr__(self):
        return self.text

    @property
    def traced(self):
        called = sl.function(
            _defined(self.text, {name: getattr(sl, name) for name in sl.__all__} | TRACED)
        )
        return lambda sh, a, b: called(a, b)

    def plain(self, inputs):
        program = _defined(re.sub(r"bump\((.*?)\)", _by_place, self._plain), PLAIN)
        rows = [program(Names(), Int(int(a)), Int(int(b))) for a, b in zip(*inputs, strict=True)]
        return np.array([list(scalars(row)) for row in rows], np.float64)


def _defined(text, names):
    names = dict(names)
    exec(compile(text, "<program>", "exec"), names)
    return names["program"]


def _by_place(found):
    """Plain Python has no in-out arguments."""
    whole, index = re.fullmatch(r"(sh\.cells)\[(.*)\]|.*", found[1]).groups()
    if whole:
        return f"bump_item({whole}, {index})"
    return "bump_field({}, '{}')".format(*found[1].rsplit(".", 1))


# What the programs call, in the language.


@sl.struct
class TracedBox:
    n: sl.Int
    p: sl.Vec3

    def flipped(self):
        return TracedBox(sl.Int(self.p.x), sl.Vec3(self.p.z, sl.Float(self.n % 8), self.p.y))


@sl.function
def _bump(sh, n: sl.InOut[sl.Int]) -> sl.Int:
    before = n.value
    n.value = before * 3 + 1
    return before


@sl.function
def _first_over(sh, cells: sl.Array[sl.Int, 4], limit: sl.Int) -> sl.Int:
    with sh.for_(4) as i, sh.if_(cells[i] > limit):
        sh.return_(i)
    return limit


@sl.function
def _turned(v: sl.Vec3) -> sl.Vec3:
    return sl.Vec3(v.y, v.z, -v.x)


@sl.function
def _both(n: sl.Int, v: sl.Vec3) -> tuple[sl.Int, sl.Float]:
    return n + sl.Int(v.x), v.z


TRACED = {
    "Box": TracedBox,
    "bump": _bump,
    "first_over": _first_over,
    "turned": _turned,
    "both": _both,
    "small": lambda x: sl.clamp(x, -500, 500),
}
