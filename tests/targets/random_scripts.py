"""Random scripts that mix traced blocks with Python's helpers, closures, containers and names.

Each must give what its plain Python does, or be refused. A careful one changes no Python state
that outlives a block, and must not be refused.

    python tests/targets/random_scripts.py FIRST_SEED COUNT
"""

import random
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

if __name__ == "__main__":
    sys.path.append(str(Path(__file__).parents[1]))

from support import host_cuda, twofold

from shadeloom import TraceError

PER_COMPILE = 250
HEAD = """\
import itertools
G, TABLE, MEMO, LOG = 2, {"k": [1, 2]}, {}, []
class Box:
    n = 1
    def grow(self):
        self.n += 1
        return self.n
def cube(k):
    if k not in MEMO:
        MEMO[k] = k**3
    return MEMO[k]
def set_g(k):
    global G
    G = k
@function
def by_globals(v: Int) -> Int:
    return v * G + TABLE["k"][1]
@function
def by_box(sh, v: Int, box: Box) -> Int:
    with sh.if_(v > 3):
        sh.return_(v - box.n)
    return v + cube(box.n % 4)
@function
def program(sh, a: Int, b: Int) -> Int:
    sh.t, sh.u, sh.cells = var(a), var(b), var(Array([a, b, 3]))
    p, q, held, items, flags, box, each = 1, 2, a + 1, [1, [2]], {}, Box(), itertools.count()
    def step():
        nonlocal q
        q += 1
        return q
    @function
    def by_closure(v: Int) -> Int:
        return v * q + items[1][0]"""
NUMBERS = "2|-3|p|q|G|items[0]|items[1][0]|len(items)|box.n|TABLE['k'][1]|cube(2)|cube(p % 4)"
NUMBERS += "|len(flags)|flags.get(1, 0)|int(2 in flags)|sum([p * n for n in range(2)])"
VALUES = "({V} + {V})|({V} - {N})|({V} * {N} % 23)|min({V}, {V})|select({C}, {V}, {V})"
VALUES += "|by_globals({V})|by_closure({V})|by_box({V}, box)|sh.cells[{V} % 6 - 3]"
STORES = [
    "sh.t = (sh.t * 3 + {V}) % 101",
    "sh.t = (sh.t + {N}) % 101",
    "sh.u = ({V} - sh.t) % 13",
    "sh.cells[{V} % 6 - 3] = {V} % 17",
    "LOG.append({N})",
]
CHANGES = [
    "p = {N} % 7",
    "p, q = q, p",
    "q = {N} % 3",
    "step()",
    "held = {V} % 19",
    "set_g({N} % 5)",
    "items[0] = {N} % 3",
    "items[1][0] *= -1",
    "items.append({N})",
    "items = [{N} % 5, items[1]]",
    "flags[{N} % 3] = 1",
    "flags.setdefault(1, {N} % 5)",
    "flags.pop(1, None)",
    "box.n = {N} % 3",
    "TABLE['k'][1] = {N} % 5",
    "sh.t = (sh.t + box.grow()) % 101",
    "sh.t = (sh.t + next(each)) % 101",
]


class Writer:
    """`place` holds what a statement stands in, innermost last: if, loop, for or def."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.is_careful = seed % 4 == 0
        self.rows, self.count, self.budget = [HEAD], 0, 8
        while self.budget > 0:
            self.statement((), {"N": [], "V": []})
        result = self.fill("sh.t + 101 * sh.u + sh.cells[0] - sh.cells[2] + {N} + {V}", None)
        self.add((), f"return {result}")
        self.text = "\n".join(self.rows)

    def add(self, place, row):
        self.rows.append("    " * (len(place) + 1) + row)

    def name(self, stem):
        self.count += 1
        return f"{stem}{self.count}"

    def slips(self, chance):
        return not self.is_careful and self.random.random() < chance

    def fill(self, pattern, known, depth=1):
        choose, known = self.random.choice, known or {"N": [], "V": []}

        def expression(found):
            if found[1] == "N":
                return choose(NUMBERS.split("|") + known["N"] * 4)
            if found[1] == "C":
                return self.fill(choose(["{V} > {N}", "{V} % 2 == 0", "{V} < {V}"]), known, 0)
            if depth and self.random.randrange(3):
                return self.fill(choose(VALUES.split("|")), known, depth - 1)
            return choose(["a", "b", "sh.t", "sh.u", "held", *known["V"] * 2])

        return re.sub(r"\{([NVC])\}", expression, pattern)

    def statement(self, place, known):
        self.budget -= 1
        kinds = [self.store, self.change, self.change, self.bind]
        if len(place) < 4 and self.budget > 0:
            kinds += [self.branch, self.branch, self.loop, self.unrolled, self.helper]
        self.random.choice(kinds)(place, known)

    def block(self, place, known):
        known = {kind: list(names) for kind, names in known.items()}
        for _ in range(self.random.randrange(3)):
            self.statement(place, known)
        self.store(place, known)
        return known

    def store(self, place, known):
        self.add(place, self.fill(self.random.choice(STORES), known))

    def change(self, place, known):
        # A helper may be called in a block, and all that follows a return is in one.
        is_traced = bool({"if", "loop", "def"} & set(place))
        if not is_traced or self.slips(0.6):
            self.add(place, self.fill(self.random.choice(CHANGES), known))

    def bind(self, place, known):
        kind = self.random.choice("NV")
        name = self.name("w")
        if known[kind] and self.slips(0.3):
            name = self.random.choice(known[kind])
        self.add(place, self.fill(f"{name} = {{{kind}}} % 11", known))
        known[kind].append(name)

    def branch(self, place, known):
        inside = (*place, "if")
        self.add(place, self.fill("with sh.if_({C}):", known))
        self.block(inside, known)
        self.jump(inside, known)
        if self.random.randrange(4) == 0:
            self.add(place, self.fill("with sh.elif_({C}):", known))
            self.block(inside, known)
        if self.random.randrange(2):
            self.add(place, "with sh.else_():")
            self.block(inside, known)

    def jump(self, place, known):
        own = place[len(place) - place[::-1].index("def") :] if "def" in place else place
        loops = [each for each in own if each in ("loop", "for")]
        word = self.random.choice(["break", "continue"])
        if loops and (self.slips(0.15) or (loops[-1] == "loop" and self.random.randrange(2))):
            is_right = loops[-1] == "loop" and not self.slips(0.1)
            is_ours = (
                is_right or "for" not in loops or ("loop" in loops and self.random.randrange(2))
            )
            self.add(place, f"sh.{word}_()" if is_ours else word)
        elif self.slips(0.1):
            self.add(place, self.fill(self.random.choice(["return {V}", "sh.return_({V})"]), known))

    def loop(self, place, known):
        index, count = self.name("i"), self.random.choice(["3", "{V} % 3"])
        self.add(place, self.fill(f"with sh.for_({count}) as {index}:", known, 0))
        self.block((*place, "loop"), known | {"V": [*known["V"], index]})

    def unrolled(self, place, known):
        index = self.name("k")
        self.add(place, f"for {index} in range(2):")
        self.block((*place, "for"), known | {"N": [*known["N"], index]})

    def helper(self, place, known):
        name, inside = self.name("helper"), (*place, "def")
        self.add(place, f"def {name}(v):")
        self.add(inside, "nonlocal p, q, held, items")
        own = self.block(inside, {"N": [], "V": ["v"]})
        self.add(inside, self.fill("return {V}", own))
        for _ in range(self.random.randrange(1, 3)):
            self.add(place, self.fill(f"sh.u = {name}({{V}}) % 13", known))


def results_on_host(sources):
    """Each CUDA source's `program` as C++. A GPU's compiler would take most of the time."""
    rows = [f"#include <{Path(host_cuda.HERE, 'host_cuda.h')}>", "#include <cstdio>"]
    for number, source in enumerate(sources):
        functions = source[: source.index('extern "C" __global__')]
        rows.append(functions.replace("namespace shadeloom", f"namespace script{number}") + "}")
    every = ", ".join(f"script{number}::program" for number in range(len(sources)))
    rows.append(f"int (*programs[])(int, int) = {{{every}}};")
    rows.append("int main() { for (auto program : programs) {")
    rows += [f'std::printf("%d ", program{given});' for given in twofold.INPUTS]
    rows.append('std::puts(""); } }')
    with tempfile.TemporaryDirectory() as folder:
        built = Path(folder, "scripts")
        command = [host_cuda.COMPILER, "-std=c++17", "-x", "c++", "-", "-o", built]
        subprocess.run(command, input="\n".join(rows), text=True, check=True)
        printed = subprocess.check_output([built], text=True)
    return [list(map(int, row.split())) for row in printed.splitlines()]


def judge(seeds):
    """How many were right or refused, and the text of each that was neither as it should be."""
    counts, faults, accepted = Counter(), [], []
    for seed in seeds:
        script = Writer(seed)
        try:
            source = twofold.as_kernel([script.text]).program("cuda").source
        except TraceError as error:
            counts[type(error).__name__] += 1
            if script.is_careful or error.location.file != twofold.FILE:
                faults.append(f"# seed {seed}: {error}\n{script.text}")
        else:
            accepted.append((seed, script.text, source))
    results = results_on_host([source for _, _, source in accepted])
    for (seed, text, _), got in zip(accepted, results, strict=True):
        expected = twofold.plain_results(text)
        counts["right" if got == expected else "wrong"] += 1
        faults += [f"# seed {seed}: {got}, not {expected}\n{text}"] * (got != expected)
    return counts, faults


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    total, has_faults = Counter(), False
    for start in range(first, first + count, PER_COMPILE):
        counts, faults = judge(range(start, min(start + PER_COMPILE, first + count)))
        total, has_faults = total + counts, has_faults or bool(faults)
        print(*faults, dict(total.most_common()), sep="\n\n", flush=True)
    sys.exit(has_faults)
