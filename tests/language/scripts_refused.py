"""Scripts whose trace would differ from their Python. Each is refused at the line marked `#!`.

They are written as `support.twofold.script` reads them, under a few words of their mend.
"""

IF, FOR = "with sh.if_(a > 0): #!", "with sh.for_(3): #!"
COUNTER = "class Counter: / >n = 1 / >def bump(self): / >>self.n += 1 / >>return self.n"
ADD = "@function / def add(sh, p: InOut[Int], q: InOut[Int]): / >p.value += 1 / >q.value += 10"
GROW = "@function / def grow(sh, p: InOut[Int]): / >p.value += 1"
WHEN = "@contextlib.contextmanager / def when(sh, c): / >with sh.if_(c): / >>yield"

NAMES = [
    f"y = 0 / {IF} / >y = 1 / sh.t = locals()['y']",
    f"{IF} / >y = 1 / try: / >sh.t = y / except NameError: / >sh.t = 2",
    f"y = 0 / {IF} / >y = 1 / sh.t = y",
    f"y = None / {IF} / >y = a / sh.t = 1 if y is None else 2",
    f"y = 'dull' / {IF} / >y = 'bright' / sh.t = len(y)",
    f"y = a / {IF} / >y = b / sh.t = y",
    f"f = abs / {IF} / >f = lambda v: -v / sh.t = f(a)",
    f"y = [1] / {IF} / >y = [2] / sh.t = y[0]",
    f"y = np.array([4, 4]) / {FOR} / >sh.t += int(y[0]) / >y = y // 2",
    "with sh.if_(a > 0): / >y = a * 2 / with sh.else_(): #! / >y = 0 / sh.t = y",
    "with sh.if_(a > 0): / >y = 1 / with sh.else_(): #! / >y = 2 / sh.t = y",
    f"y = 1 / {IF} / >y = 2 / with sh.else_(): / >sh.t = y",
    f"p, q = a, b / {FOR} / >sh.t = sh.t * 2 + p / >p, q = q, p",
    f"y = (a, 1) / {IF} / >y = (a + 1, 2) / sh.t = y[1]",
    "for k in range(3): / >with sh.if_(a > k): #! / >>best = k / sh.t = best",
    f"k = 7 / {IF} / >for k in range(3): / >>sh.t += k / sh.t += k",
    f"y = 1 / {IF} / >sh.t = (y := 5) / sh.t += y",
    f"y = 1 / {IF} / >sh.t = sum([y := k for k in range(3)]) / sh.t += y",
    f"y = 1 / {IF} / >y = 2 / sh.t = sum([y * k for k in range(3)])",
    f"y = 1 / get = lambda: y / {IF} / >y = 2 / sh.t = get()",
    f"y = 1 / def double(): / >nonlocal y / >y *= 2 / {FOR} / >sh.t += y / >double()",
    f"y = 1 / def take(): / >nonlocal y / >y *= 2 / >return y / {FOR} / >sh.t += take()",
    "y = 1 / def put(): / >nonlocal y / >with sh.if_(a > 0): #! / >>y = 2 / put() / sh.t = y",
    (
        f"def made(n=0): / >def take(): / >>nonlocal n / >>n += 1 / >>return n / >return take "
        f"|| take = made() / {FOR} / >sh.t += take()"
    ),
    f"N = 0 / def take(): / >global N / >N += 1 / >return N || {FOR} / >sh.t += take()",
    (
        f"N = 0 / @function / def take(v: Int): / >global N / >N += 1 / >return v + N "
        f"|| {FOR} / >sh.t += take(a)"
    ),
    f"N = 0 || global N / {IF} / >N = 1 / sh.t = N",
    f"y = 1 / {IF} / >y = 2 / try: / >y = [][0] / except IndexError: / >sh.t = y",
    f"y = 1 / {IF} / >match 5: / >>case y: / >>>sh.t = 1 / sh.t += y",
    f"{FOR} / >y = 1 / >with sh.if_(a > 0): / >>sh.break_() / >y = 2 / sh.t = y",
    f"y = 1 / {FOR} / >sh.t += y / >y = 2 / >with sh.if_(a > 0): / >>sh.continue_() / >y = 1",
    f"y = 0 / with sh.for_(3): / >sh.t += y / >{IF} / >>y = 1 / >with sh.else_(): / >>y = 0",
    "go = True / with sh.while_(lambda: go & (sh.t < 5)): #! / >sh.t += 1 / >go = False",
    f"{WHEN} || y = 0 / with when(sh, a > 0): #! / >y = 1 / sh.t = y",
    (
        "y = 0 / with contextlib.ExitStack() as stack: / >stack.enter_context(sh.if_(a > 0)) #! / "
        ">y = 1 / sh.t = y"
    ),
]

OBJECTS = [
    (
        f"@functools.cache / def held(): / >return [0] || held() / {IF} / >held()[0] = 1 / "
        "sh.t = held()[0]"
    ),
    f"o = types.SimpleNamespace(hit=None) / {IF} / >o.hit = 1 / sh.t = o.hit or 2",
    f"HIT = None / def mark(): / >global HIT / >HIT = 1 || {IF} / >mark() / sh.t = HIT or 2",
    (
        f"HIT = None / def first(): / >global HIT / >was, HIT = HIT, 1 / >return was or 2 "
        f"|| {FOR} / >sh.t += first()"
    ),
    f"amp = [1] / {FOR} / >sh.t += amp[0] / >amp[0] *= 2",
    f"acc = [a + 0] / {FOR} / >sh.t += acc[0] / >acc[0] = acc[0] + 1",
    f"d = {{'k': [[1]]}} / {IF} / >d['k'][0][0] = 2 / sh.t = d['k'][0][0]",
    f"held = ([1], 2) / alias = held[0] / {IF} / >alias[0] = 2 / sh.t = held[0][0]",
    f"items = [1, 2, 3] / {FOR} / >sh.t += items.pop()",
    f"items = [1, 2] / {IF} / >items.reverse() / sh.t = items[0]",
    f"items = [1, 2] / {IF} / >items[:1] = [5] / sh.t = items[0]",
    f"items = [1] / {IF} / >items += [5] / sh.t = sum(items)",
    f"items = [1] / {IF} / >items.append(5) / sh.t = sum(items)",
    f"items = [] / {FOR} / >items.append(5) / >sh.t += len(items) > 2 and 1 or 0",
    f"items = [1] / push = items.append / {IF} / >push(5) / sh.t = len(items)",
    f"items = [1, 2] / for item in items: / >sh.t += item / >{IF} / >>items[1] = 5",
    f"ring = collections.deque([1, 2]) / {FOR} / >sh.t += ring[0] / >ring.rotate()",
    f"flags = {{}} / {IF} / >flags['hit'] = True / sh.t = 1 if 'hit' in flags else 0",
    f"flags = {{}} / {IF} / >flags.setdefault('gain', 2) / sh.t = flags.setdefault('gain', 1)",
    f"flags = {{'k': 1}} / {IF} / >del flags['k'] / sh.t = flags.get('k', 0)",
    f"seen = set() / {FOR} / >if 1 not in seen: / >>seen.add(1) / >>sh.t += 1",
    (
        f"seen = set() / {IF} / >seen.add(1) / with sh.if_(b > 0): / >seen.add(2) / "
        "sh.t = len(seen) % 2"
    ),
    f"tally = collections.Counter() / {FOR} / >tally['k'] += 1 / >sh.t += tally['k']",
    f"lists = collections.defaultdict(list) / {IF} / >lists[0].append(1) / sh.t = len(lists[0])",
    f"SIGN = [1] / def flip(): / >SIGN[0] *= -1 || {IF} / >flip() / sh.t = SIGN[0]",
    f"def take(held=[0]): / >held[0] += 1 / >return held[0] || {FOR} / >sh.t += take()",
    f"def take(): / >take.n += 1 / >return take.n / take.n = 0 || {FOR} / >sh.t += take()",
    (
        f"def take(held): / >held[0] += 1 / >return held[0] || f = functools.partial(take, [0]) / "
        f"{FOR} / >sh.t += f()"
    ),
    (
        "def put(sh, a, held): / >with sh.if_(a > 0): #! / >>held[0] = 2 "
        "|| held = [1] / put(sh, a, held) / sh.t = held[0]"
    ),
    (
        "@function / def put(sh, a: Int, held: list): / >with sh.if_(a > 0): #! / >>held[0] = 2 "
        "|| held = [1] / put(a, held) / sh.t = held[0]"
    ),
    f"{COUNTER} || counter = Counter() / {FOR} / >sh.t += counter.bump()",
    f"{COUNTER} || counter = Counter() / {IF} / >counter.n = 5 / sh.t = counter.n",
    f"{COUNTER} || {IF} / >Counter.n = 5 / sh.t = Counter().n",
    f"o = types.SimpleNamespace(n=1) / {IF} / >o.n = 2 / sh.t = o.n",
    f"o = types.SimpleNamespace(n=1) / {IF} / >o.n = 2 / sh.t = getattr(o, 'n')",
    f"o = types.SimpleNamespace(n=1) / {IF} / >o.n = 2 / sh.t = sum(vars(o).values())",
    (
        f"@dataclasses.dataclass(slots=True) / class O: / >n: int || o = O(1) / {IF} / >o.n = 2 / "
        "sh.t = o.n"
    ),
    (
        f"@dataclasses.dataclass / class O: / >n: int || o = O(1) / {IF} / >o.n = 2 / "
        "sh.t = int(o == O(1))"
    ),
    f"M = types.ModuleType('settings') / M.n = 1 || {IF} / >M.n = 2 / sh.t = M.n",
    f"w = np.array([4, 4]) / {FOR} / >sh.t += int(w[0]) / >w //= 2",
    f"w = np.zeros((3, 3), int) / column = w[:, 1] / {IF} / >column[0] = 5 / sh.t = int(w.sum())",
    f"w = np.array([[1], None], object) / {IF} / >w[0][0] = 5 / sh.t = w[0][0]",
    f"w = bytearray(2) / {IF} / >w[0] = 5 / sh.t = w[0]",
    f"each = iter([1, 2, 3]) / {FOR} / >sh.t += next(each)",
    f"each = iter(range(9)) / {IF} / >sh.t += next(each) / sh.t += next(each)",
    f"each = (k * k for k in range(9)) / {FOR} / >sh.t += next(each)",
    f"each = itertools.count() / {FOR} / >sh.t += next(each)",
    (
        f"each = itertools.cycle([1, 2]) / next(each), next(each), next(each) / {FOR} / "
        ">sh.t += next(each)"
    ),
    f"each = map(abs, [1, 2, 3]) / {IF} / >sh.t = sum(each) / sh.t += sum(each)",
    f"each = zip(range(9), range(9)) / {FOR} / >sh.t += next(each)[0]",
    (
        f"def halves(n): / >while True: / >>yield n / >>n //= 2 || each = halves(8) / next(each) / "
        f"{FOR} / >sh.t += next(each)"
    ),
    f"{FOR} / >sh.t += random.randrange(9)",
    f"{FOR} / >sh.t += Int(random.random() * 9)",
    f"def jitter(): / >import random as r / >return r.randrange(9) || {FOR} / >sh.t += jitter()",
    f"rng = random.Random(1) / {IF} / >sh.t += rng.randrange(9) / sh.t += rng.randrange(9)",
    f"{FOR} / >sh.t += np.random.randint(9)",
    f"rng = np.random.default_rng(1) / {FOR} / >sh.t += int(rng.integers(9))",
    f"N = 0 || {IF} / >globals()['N'] = 1 / sh.t = N",
]

SCRIPTS = {
    "changes in this traced": NAMES + OBJECTS,
    "after this return_": [
        (
            "N = [0] / @function / def f(sh, a: Int) -> Int: / >with sh.if_(a > 0): / "
            ">>sh.return_(0) #! / >N[0] += 1 / >return 1 || sh.t = f(a) + N[0]"
        ),
        (
            "N = [] / @function / def f(sh, a: Int) -> Int: / >with sh.if_(a > 0): / "
            ">>sh.return_(0) #! / >N.append(1) / >return 1 || sh.t = f(a) + len(N)"
        ),
    ],
    "use sh.return_(...), sh.break_()": [
        f"def f(): / >{IF} / >>sh.t += 1 / >>return 1 / >return 0 / sh.t = f()",
        f"def f(): / >{IF} / >>sh.t += 1 / >>return / >sh.t += 2 / f()",
        f"def f(): / >{IF} / >>sh.t += 1 / >>return True / sh.t += 1 if f() else 2",
        f"def f(): / >{IF} / >>return 1 / >with sh.else_(): / >>return 2 / sh.t = f()",
        f"def f(): / >with sh.for_(3): / >>sh.t += 1 / >>{IF} / >>>sh.t += 1 / >>>return / f()",
        f"def f(): / >{FOR} / >>sh.t += 1 / >>return / f()",
        f"def f(early): / >{IF} / >>sh.t += 1 / >>if early: / >>>return / >sh.t += 2 / f(True)",
        f"for k in range(3): / >{IF} / >>sh.t += 1 / >>break / >sh.t += 2",
        f"for k in range(3): / >{IF} / >>sh.t += 1 / >>continue / >sh.t += 2",
        f"for k in range(3): / >sh.t += 2 / >{IF} / >>sh.t += 1 / >>break",
        (
            f"for k in range(3): / >with sh.for_(2): / >>sh.t += 2 / >>{IF} / "
            ">>>sh.t += 1 / >>>continue"
        ),
        f"while True: / >{IF} / >>sh.t += 1 / >>break",
        f"for k in range(3): / >{IF} / >>try: / >>>break / >>finally: / >>>sh.t += 1",
        f"{WHEN} || for k in range(3): / >with when(sh, a > k): #! / >>sh.t += 1 / >>break",
        (
            "def each(): / >with sh.for_(3) as i: #! / >>yield i / for i in each(): / "
            ">sh.t += 1 / >break"
        ),
    ],
    "to its end": [
        (
            f"def each(): / >{FOR} / >>yield / held = each() / next(held) / sh.held = 1 / "
            "globals()['kept'] = held"
        )
    ],
    "a plain `for`": [
        f"def hits(): / >for k in range(3): / >>with sh.if_(a > k): / >>>yield k / {use}"
        for use in (
            "sh.t = sum(hits()) #!",
            "sh.t = len([k for k in hits()]) #!",
            "sh.t = sum(1 for _ in hits()) #!",
            "sh.t = len([*hits()]) #!",
            "for n, _ in enumerate(hits()): #! / >sh.t += n",
        )
    ],
    "out of the try": [
        (
            "with sh.for_(3): / >try: / >>with sh.if_(a > 0): / >>>sh.break_() #! / >finally: / "
            ">>sh.t += 1"
        ),
    ],
    "nest them": [
        f"def each(): / >{FOR} / >>yield / for _ in zip(each(), each()): / >sh.t += 1",
    ],
    "make the inner one sh.for_": [
        "with sh.for_(2): / >for k in range(3): / >>with sh.if_(a > k): / >>>sh.break_() #!",
        (
            "with sh.for_(2): / >k = 0 / >while k < 3: / >>k += 1 / >>with sh.if_(a > k): / "
            ">>>sh.continue_() #!"
        ),
        (
            "def f(): / >for k in range(3): / >>with sh.if_(a > k): / >>>sh.break_() #! / "
            "with sh.for_(2): / >f()"
        ),
    ],
    "a @function": [
        "def f(v): / >with sh.if_(v < 0): / >>sh.return_(0) #! / >return v / sh.t = f(a) + 10",
        "def f(v): / >with sh.if_(v < 0): / >>sh.return_(0) #! / >return v / return f(a) + 10",
        "def f(v): / >sh.d = v * 2 / >return sh.d / sh.d = a + 1 / y = f(b) / sh.t = sh.d + y #!",
        "def f(v): / >sh.t = var(v) / >return sh.t / y = f(b) / sh.t += y #!",
        (
            "def f(k): / >sh.d = a * k / >rest = f(k - 1) if k else 0 / >return sh.d + rest #! / "
            "sh.t = f(2)"
        ),
    ],
    "right after its own if_": [
        "def f(): / >with sh.if_(b > 0): / >>sh.t += 1 / with sh.if_(a > 0): / >sh.t = 1 / f() / "
        f"with sh.{word}: #! / >sh.t = 2"
        for word in ("else_()", "elif_(b < 0)")
    ],
    "before the if_": [
        (
            f"{GROW} / >return p.value || with sh.if_(a > 0): / >sh.t = 1 / grow(sh.t) / "
            "with sh.elif_(b > 0): #! / >pass"
        ),
    ],
    "store to v itself": [
        "sh.v = var(IVec2(a, b)) / q = sh.v / q.x = 5 #!",
        "sh.v = var(IVec2(a, b)) / q = sh.v; q.x = 5 #!",
        "sh.v = var(IVec2(a, b)) / q = sh.v / q[b] += 5 #!",
        "sh.v = var(IVec2(a, b)) / held = [sh.v] / held[0].x = 5 #!",
        "sh.v = var(IVec2(a, b)) / def f(q): / >q.x = 5 #! / f(sh.v)",
        "sh.v = var(Array([IVec2(a, b)] * 2)) / q = sh.v[0] / q.x = 5 #!",
        "sh.v = var(Array([IVec2(a, b)] * 2)) / for q in sh.v: / >q.x = 5 #!",
        f"{GROW} || sh.v = var(a) / q = sh.v / grow(q) #!",
        f"{GROW} || sh.v = var(IVec2(a, b)) / q, _ = sh.v.x, 0 / grow(q) #!",
        (
            "@function / def f(sh, v: InOut[IVec2]): / >q = v.value / >q.x = 5 #! "
            "|| sh.v = var(IVec2(a, b)) / f(sh.v)"
        ),
    ],
    "must be a variable": [f"{GROW} || grow(Int(sh.t)) #!", f"{GROW} || grow(0 + sh.t) #!"],
    "return the new values": [
        f"{ADD} || add(sh.t, sh.t) #!",
        f"{ADD} || sh.v = var(IVec2(a, b)) / add(sh.v.x, sh.v[0]) #!",
        f"{ADD} || sh.v = var(Array([a, b])) / add(sh.v[a], sh.v[b]) #!",
        f"{ADD} || sh.v = var(Array([a, b])) / add(sh.v[0], sh.v[b]) #!",
        (
            f"{ADD.replace('p: InOut[Int]', 'p: InOut[IVec2]')} || sh.v = var(IVec2(a, b)) / "
            "add(sh.v, sh.v.y) #!"
        ),
    ],
    "select(a < b, ...)": [
        "sh.t = min((a, 7), (0, 3))[1] #!",
        "sh.t = max([(a, 7), (b, 3), (0, 0)])[1] #!",
        "sh.t = min([a, 7], [0, 3])[1] #!",
        "sh.t = max(zip((a, b), range(2)))[1] #!",
    ],
    "sh.if_(...) or select(...)": [
        "sh.t = sorted([a, b])[0] #!",
        "sh.t = min([(a, 7), (b, 3)], key=lambda pair: pair[0])[1] #!",
        "sh.t = 1 if a in [1, 2] else 0 #!",
        "sh.t = 1 if (a, b) < (1, 2) else 0 #!",
        "sh.t = [1, 2].count(a) #!",
        "sh.t = sum(k for k in range(3) if k < a) #!",
        "match a: / >case 1: #! / >>sh.t = 1",
        "match IVec2(a, b): / >case (0, y): #! / >>sh.t = y",
        "sh.t = np.where(a > 0, 1, 2) #!",
    ],
    "or an Array": ["sh.t = np.arange(9)[a] #!", "sh.t = sum([1, 2, 3][:a]) #!"],
    "begins below 0": [
        "sh.v = var(Array([a, b])) / with sh.for_(2) as i: / >sh.v[i - 1] = i #!",
        "sh.v = var(IVec3(a, b, 1)) / with sh.for_(1, 3) as i: / >sh.v[i - 2] = i #!",
    ],
    "stops early": [
        f"{GROW} / >return p.value || y = any(grow(sh.t) > a for _ in range(3)) #!",
    ],
    "use it as a condition": [
        "sh.t = 1 if (a > 0) is True else 2 #!",
        "c = a > 0 / sh.t = 1 if c is not False else 2 #!",
        "sh.c = a > 0 / sh.t = 1 if True is sh.c else 2 #!",
        "held = {'c': [a > 0]} / sh.t = 1 if held['c'][0] is True else 2 #!",
        "o = types.SimpleNamespace(c=a > 0) / sh.t = 1 if o.c is True else 2 #!",
        "sh.t = 1 if (a > 0) is (b > 0) else 2 #!",
        "sh.t = 1 if any([a > 0, b > 0]) is True else 2 #!",
        "sh.t = len([c for c in (a > 0, b > 0) if c is True]) #!",
        "def pick(c): / >return 1 if c is True else 2 #! || sh.t = pick(a > 0)",
        "match a > 0: / >case None: / >>pass / >case True: #! / >>sh.t = 1",
        "match a > 0, b > 0: / >case True, _: #! / >>sh.t = 1",
    ],
    "name the shader's type": ["match a: / >case int(): #! / >>sh.t = 1"],
    "an except hides": [
        "try: / >y = 1 if a > 0 else 2 #! / except Exception: / >y = 0 / sh.t = y",
        "try: / >y = Int(a * 0.5) #! / except TypeError: / >y = 0 / sh.t = y",
        "y = 0 / with contextlib.suppress(Exception): / >y = int(a) #! / sh.t = y",
    ],
    "raises nothing": [
        "try: / >sh.t = 6 // a #! / except ZeroDivisionError: / >sh.t = 9",
        "try: / >sh.t = Array([1, 2])[a] #! / except (KeyError, IndexError): / >sh.t = 9",
    ],
}
