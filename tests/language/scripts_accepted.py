"""Scripts that look like mistakes, and must give what their plain Python does.

They are written as `support.twofold.script` reads them.
"""

IF, FOR = "with sh.if_(a > 0):", "with sh.for_(b % 3):"
TIMES = "@function / def times(v: Int) -> Int: / >return v * "
MEMO = "def cube(k): / >if k not in memo: / >>memo[k] = k**3 / >return memo[k]"

CALLS = [
    (
        f"@functools.cache / def held(): / >return [1] / {TIMES}held()[0] "
        "|| sh.t = times(a) / held()[0] = 5 / sh.t += times(a)"
    ),
    f"{TIMES}k / for k in np.arange(1, 4): / >sh.t += times(a)",
    f"{TIMES}k[1] / for k in ((0, 1), (0, 2)): / >sh.t += times(a)",
    f"{TIMES}k[0] / for k in (IVec2(1, 0), IVec2(2, 0)): / >sh.t += times(a)",
    f"{TIMES}f(3) / for f in (abs, lambda n: -n): / >sh.t += times(a) * 2 + sh.t",
    f"{TIMES}K || global K / for K in (1, 2): / >sh.t += times(a)",
    f"K = {{'k': [1]}} / {TIMES}K['k'][0] || sh.t = times(a) / K['k'][0] = 5 / sh.t += times(a)",
    f"K = np.ones(2, int) / {TIMES}int(K[1]) || sh.t = times(a) / K[1] = 5 / sh.t += times(a)",
    f"class K: / >n = 1 / {TIMES}K.n || sh.t = times(a) / K.n = 5 / sh.t += times(a)",
    (
        f"K = [1] / def get(): / >return K[0] / {TIMES}get() || sh.t = times(a) / K[0] = 5 / "
        "sh.t += times(a)"
    ),
    (
        f"K = [1] / {TIMES}K[0] / @function / def outer(v: Int): / >return times(v) + 1 "
        "|| sh.t = outer(a) / K[0] = 5 / sh.t += outer(a)"
    ),
    f"K = itertools.count(1) / {TIMES}next(K) || sh.t = times(a) + times(a)",
    f"K = random.Random(3) / {TIMES}K.randrange(99) || sh.t = times(a) + times(a)",
    f"K = 1 / {TIMES}globals()['K'] || global K / sh.t = times(a) / K = 5 / sh.t += times(a)",
    (
        f"import io / K = io.StringIO('1') / {TIMES}int(K.getvalue()) || sh.t = times(a) / "
        "K.write('5') / sh.t += times(a)"
    ),
    (
        "@function / def f(v: Int, held=[0]): / >held[0] += 1 / >return v * held[0] "
        "|| sh.t = f(a) + f(a)"
    ),
    (
        "@function / def f(v: Int, o): / >return v * o.inner.n || o = types.SimpleNamespace() / "
        "o.inner = types.SimpleNamespace(n=1) / sh.t = f(a, o) / o.inner.n = 5 / sh.t += f(a, o)"
    ),
    (
        "@function / def f(v: Int, g): / >return g(v) || k = [1] / g = lambda v: v * k[0] / "
        "sh.t = f(a, g) / k[0] = 5 / sh.t += f(a, g)"
    ),
    (
        "N = [0] / @function / def f(v: Int): / >N[0] += 1 / >return v "
        "|| f(a) / N[0] = 0 / f(a) / sh.t = N[0]"
    ),
    (
        "N = [3] / @function / def f(v: Int): / >N[0] -= 1 / >return f(v) * 2 if N[0] else v "
        "|| sh.t = f(a)"
    ),
    (
        "@function / def f(v: Int, k: int): / >return f(v, k - 1) + f(v, k - 1) if k else v "
        "|| sh.t = f(a, 4)"
    ),
]

MEMOS = [
    f"o = types.SimpleNamespace(eval=abs) || {IF} / >k = o.eval(-2) / >sh.t += k",
    (
        "T = None / def table(): / >global T / >if T is None: / >>T = [1, 2] / >return T "
        f"|| {FOR} / >sh.t += table()[1] / sh.t += table()[0]"
    ),
    (
        "def get(o): / >if o.n is None: / >>o.n = 5 / >return o.n "
        f"|| o = types.SimpleNamespace(n=None) / {FOR} / >sh.t += get(o) / sh.t += get(o)"
    ),
    f"memo = {{}} / {MEMO} / {IF} / >sh.t += cube(2) / sh.t += cube(2) + cube(3)",
    f"memo = {{}} / {MEMO} || {IF} / >sh.t += cube(2) / with sh.else_(): / >sh.t -= cube(3)",
    f"memo = {{}} / {MEMO} || for k in range(7): / >{FOR} / >>{IF} / >>>sh.t += cube(k)",
    f"memo = {{}} / {MEMO} / {TIMES}cube(2) || {FOR} / >sh.t += times(a) / sh.t += times(b)",
    f"memo = {{}} / {FOR} / >sh.t += memo.setdefault('k', 4) / sh.t += memo.setdefault('k', 4)",
    f"memo = collections.defaultdict(int) / {IF} / >sh.t = memo[1] + 1 / sh.t += memo[1]",
    (
        "fib = [1, 1] / def get(n): / >while len(fib) <= n: / >>fib.append(fib[-1] + fib[-2]) / "
        f">return fib[n] || {FOR} / >sh.t += get(5) / sh.t += get(7)"
    ),
    (
        f"memo = {{}} / {MEMO} / rng = random.Random(1) || sh.t = rng.randrange(99) / {IF} / "
        ">sh.t += cube(2)"
    ),
    f"@functools.cache / def cube(k): / >return k**3 || {FOR} / >sh.t += cube(2)",
    (
        "class O: / >@functools.cached_property / >def n(self): / >>return 4 "
        f"|| o = O() / {IF} / >sh.t = o.n / sh.t += o.n"
    ),
    (
        f"memo = {{}} / {MEMO} / @function / def f(sh, a: Int): / >{IF} / >>sh.return_(0) / "
        ">return a + cube(2) || sh.t = f(a) + cube(2)"
    ),
]

BLOCKS = [
    f"LOG = [] || {FOR} / >LOG.append('round') / >sh.t += 1",
    f"log = [] / {FOR} / >log.append('round') / >sh.t += 1",
    f"o = types.SimpleNamespace(note='', n=2) / {IF} / >o.note = 'seen' / >sh.t = 1 / sh.t += o.n",
    f"terms = [] / {IF} / >terms += [a, b] / >sh.t = sum(terms)",
    f"terms = [0] / {IF} / >terms[0] = 3 / >sh.t = terms[0]",
    f"{FOR} / >terms = [a] / >terms.append(b) / >terms[0] += 1 / >sh.t += sum(terms)",
    f"held = {{}} / {FOR} / >held['k'] = a * 2 / >sh.t += held['k']",
    f"held = [1] / {FOR} / >held[0] = 2 / >sh.t += held[0] / >held[0] = 1 / sh.t += held[0]",
    f"y = 5 / sh.t = y / {FOR} / >y = 2 / >y *= 3 / >sh.t += y / y = 1 / sh.t += y",
    (
        f"for k in range(3): / >with sh.if_(a > k): / >>w = 2**k / "
        f">>sh.t += w / >{FOR} / >>w = k / >>sh.t += w"
    ),
    (
        f"for k in range(2): / >sh.t += k / {IF} / >for k in range(3): / >>sh.t += k / "
        "sh.t += sum([k for k in range(4)])"
    ),
    f"w = 1 / {IF} / >w = 2 / >sh.t += sum(w * k for k in range(3))",
    f"for k in range(2): / >{IF} / >>def f(): / >>>return k / >>sh.t += f()",
    f"{IF} / >w = 3 / >sh.t += w / {IF} / >sh.t += w",
    f"{IF} / >y = 2 / >sh.t = y / with sh.else_(): / >y = 3 / >sh.t = y",
    f"{FOR} / >w = 2 / >with sh.if_(a > 1): / >>sh.continue_() / >w = 3 / >sh.t += w",
    f"{FOR} / >w = a + 1 / >with sh.if_(w > 2): / >>sh.break_() / >w = w * 2 / >sh.t += w",
    f"w = np.arange(3) / {FOR} / >sh.t += int((w * 2).sum() + np.linalg.norm(w))",
    f"{FOR} / >rng = random.Random(4) / >sh.t += rng.randrange(9)",
    f"each = iter([1, 2]) / {IF} / >sh.t = sum(each)",
    (
        "each = itertools.cycle([1, 2]) / for k in range(3): / >w = next(each) / "
        ">with sh.if_(a > k): / >>sh.t += w"
    ),
    (
        "o = types.SimpleNamespace(each=itertools.cycle([1, 2]), n=2) / next(o.each) / "
        f"{FOR} / >sh.t += o.n"
    ),
    f"import enum / class E(enum.IntEnum): / >A = 2 || {FOR} / >sh.t += E(2) + E.A.value",
    (
        f"import fractions, pathlib / P = pathlib.Path('ab') || {FOR} / "
        ">sh.t += len(str(P)) + int(fractions.Fraction(4, 2))"
    ),
]

JUMPS = [
    (
        "def hits(): / >for k in range(3): / >>with sh.if_(a > k): / "
        ">>>yield k / for k in hits(): / >sh.t += sum([k * n for n in range(3)])"
    ),
    f"def terms(): / >{IF} / >>sh.t += 1 / >yield 2 / y = sum(terms()) / sh.t += y",
    f"try: / >{FOR} / >>{IF} / >>>sh.break_() / >>sh.t += 1 / finally: / >sh.t += 2",
    f"try: / >{IF} / >>sh.return_(4) / except (KeyError, OSError): / >pass",
    (
        f"{IF} / >for k in range(5): / >>if k == 1: / >>>continue / >>if k == 3: / >>>break / "
        ">>sh.t += k"
    ),
    f"def f(early): / >{IF} / >>sh.t += 1 / >>if early: / >>>return / >>sh.t += 2 / f(True) / f(0)",
    f"def f(early): / >{IF} / >>if early: / >>>return / >>sh.t += 2 / >sh.t += 1 / f(False)",
    f"for k in range(3): / >{IF} / >>sh.t += k / >if k == 1: / >>break",
    f"k = 0 / while k < 2: / >k += 1 / >{FOR} / >>sh.t += k",
    f"def f(on): / >if on: / >>{FOR} / >>>sh.t += 1 / >else: / >>{IF} / >>>sh.t += 2 / f(1) / f(0)",
    f"def f(): / >{FOR} / >>sh.t += 1 / >>pass / >return 4 / y = f() / sh.t += y",
    f"try: / >{IF} / >>sh.t += 1 / finally: / >sh.t += 2",
    f"try: / >{{}}[0] / except KeyError: / >{FOR} / >>sh.t += 1",
    f"{FOR} / >try: / >>w = {{}}[0] / >except KeyError: / >>w = 2 / >sh.t += w",
    (
        "for k in range(2): / >with sh.for_(4) as i: / "
        ">>with sh.if_(i > a + k): / >>>sh.break_() / >>for n in range(2): / >>>sh.t += n"
    ),
    "for k in range(3): / >with sh.if_(a == k): / >>sh.return_(k + 5)",
    f"def f(v): / >{IF} / >>sh.return_(7) / >return v / return f(b)",
    f"def f(): / >{IF} / >>sh.t = 4 / f() / sh.t += 1",
    "def f(): / >sh.d = sh.d * 2 / sh.d = a + 1 / f() / sh.t = sh.d",
    "def f(v): / >sh.d = v * 2 / >return sh.d / y = f(a) + f(b) / sh.d = y / sh.t = sh.d",
]

SPELLINGS = [
    "sh.t = Array([3, 5, 8])[-(a % 3)] + IVec3(10, 20, 30)[~(b % 3)] + IVec2(a, b)[-1]",
    "sh.v = var(IVec2(a, b)) / with sh.for_(1, 3) as i: / >sh.v[i - 1] = i / sh.t = sh.v[0]",
    (
        "sh.v = var(IVec2(a, b)) / with sh.for_(2) as i: / >with sh.if_(i >= 1): / "
        ">>sh.v[i - 1] = 7 / sh.t = sh.v[0] + sh.v[1]"
    ),
    "sh.t = Array([3, 5, 8])[a % 6 - 3] + IVec3(10, 20, 30)[b % 6 - 3]",
    "T = constant([3, 5, 8]) || with sh.for_(3) as i: / >sh.t = sh.t * 10 + T[i - 1]",
    "sh.v = var(Array([a, b, 1])) / sh.v[a % 3 - 3] += 5 / sh.t = sh.v[0] + sh.v[2] * 9",
    "sh.v = var(IVec3(a, b, 1)) / sh.v[a % 3 - 2] = 5 / sh.t = sh.v[0] + sh.v[2] * 9",
    (
        "sh.v = var(Array([a, b])) / sh.v[ / >sum([k for k in range(2)]) / ] += ( / >5 / ) / "
        "sh.t = sh.v[1]"
    ),
    "sh.t = min(a, b, 2) + max([a, b]) + sum(k * a for k in range(3)) + min((1, 7), (2, 3))[1]",
    "sh.t = min([(2, a), (1, b)], key=lambda pair: pair[0])[1]",
    "sh.t = select(any(a > k for k in (1, 5)), 1, 0) + select(all([a > 0, True]), 2, 0)",
    "match IVec2(a, b): / >case (x, y): / >>sh.t = x - y",
    "match Array([a, b, 1]): / >case [first, *rest]: / >>sh.t = first - sum(rest)",
    "def f(c): / >return 1 if c is True else 2 || sh.t = f(True) * 4 + f(1) + f(a)",
    "def f(c): / >return 1 if c is None else 2 || sh.t = f(a > 0)",
    (
        "c = a > 0 / for mode in (True, 3): / >match mode: / >>case True: / "
        ">>>sh.t += select(c, 1, 0) / "
        ">>case int(): / >>>sh.t += 5"
    ),
    "try: / >y = a * [1][3] / except IndexError: / >y = b / sh.t = y",
    "try: / >y = a.z / except AttributeError: / >y = b / sh.t = y + int(hasattr(sh, 'missing'))",
]

# Those of a group share a compilation.
GROUPS = {"calls": CALLS, "memos": MEMOS, "blocks": BLOCKS, "jumps": JUMPS, "spellings": SPELLINGS}
