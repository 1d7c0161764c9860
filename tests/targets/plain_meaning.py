"""What random programs mean in plain Python, with no use of Shadeloom.

Reading a variable gives its value at that moment, yet a store to a part of what was read changes
the variable. So containers are immutable, and know their home.
"""

import math
from types import SimpleNamespace

import numpy as np


def _integer_type(low):
    class Integer(int):
        def __new__(cls, number):
            return super().__new__(cls, (int(number) - low) % 2**32 + low)

    meanings = {
        "add": lambda a, b: a + b,
        "sub": lambda a, b: a - b,
        "mul": lambda a, b: a * b,
        "xor": lambda a, b: a ^ b,
        "floordiv": lambda a, b: a // b if b else 0,
        "mod": lambda a, b: a % b if b else 0,
        "rshift": lambda a, b: a >> b % 32,
        "lshift": lambda a, b: a << b % 32,
    }
    for name, meaning in meanings.items():
        setattr(Integer, f"__{name}__", lambda a, b, f=meaning: Integer(f(int(a), int(b))))
    Integer.__invert__ = lambda a: Integer(~int(a))
    for name in ("lt", "gt", "ge", "eq", "ne"):
        compare = getattr(int, f"__{name}__")
        setattr(Integer, f"__{name}__", lambda a, b, f=compare: np.bool_(f(a, b)))
    return Integer


Int, UInt = _integer_type(-(2**31)), _integer_type(0)


class Items:
    """A vector, an array or a struct."""

    letters = "xyz"

    def __init__(self, *items):
        vars(self).update(items=items, home=None)

    def _place(self, index):
        return int(index) + len(self.items) * (int(index) < 0)

    def __getitem__(self, index):
        return self.items[min(max(self._place(index), 0), len(self.items) - 1)]

    def __setitem__(self, index, item):
        items, place = self.home().items, self._place(index)
        self.home(type(self)(*(item if n == place else old for n, old in enumerate(items))))

    def __getattr__(self, name):
        picked = [self.items[self.letters.index(letter)] for letter in name]
        if len(picked) > 1:
            return Vec3(*picked)
        index = self.letters.index(name)

        def home(*new):
            return self.__setitem__(index, *new) if new else self.home().items[index]

        return _homed(picked[0], home)

    def __setattr__(self, name, given):
        for letter, item in zip(name, given.items if name[1:] else [given], strict=True):
            self[self.letters.index(letter)] = item


class Vec3(Items):
    def __init__(self, *items):
        super().__init__(*map(np.float64, items))

    def __add__(self, other):
        return Vec3(*np.add(self.items, other.items))

    def __sub__(self, other):
        return Vec3(*np.subtract(self.items, other.items))

    def __mul__(self, factor):
        return Vec3(*np.multiply(self.items, factor))

    def __neg__(self):
        return self * -1

    def __gt__(self, number):
        return np.greater(self.items, number)


class Box(Items):
    letters = "np"

    def replace(self, p):
        return Box(self.n, p)

    def flipped(self):
        return Box(Int(self.p.x), Vec3(self.p.z, self.n % 8, self.p.y))


class Names(SimpleNamespace):
    def __getattribute__(self, name):
        def home(*new):
            return setattr(self, name, *new) if new else object.__getattribute__(self, name)

        return _homed(home(), home)


def _homed(value, home):
    if isinstance(value, Items):
        value = type(value)(*value.items)
        vars(value)["home"] = home
    return value


def _bump_field(owner, name):
    before = getattr(owner, name)
    setattr(owner, name, before * 3 + 1)
    return before


def _bump_item(cells, index):
    cells[index] = cells[index] * 3 + 1  # `cells` itself keeps what was read
    return cells[index]


def _by_component(function):
    def apply(*given):
        if isinstance(given[0], Vec3):
            return Vec3(*function(*(vector.items for vector in given)))
        return function(*given)

    return apply


def scalars(values):
    for value in values:
        yield from scalars(value.items) if isinstance(value, Items) else [value]


PLAIN = {
    **{kind.__name__: kind for kind in (Vec3, Box)},
    "Int": Int,
    "UInt": UInt,
    "Float": np.float64,
    "Bool": np.bool_,
    "Array": Items,
    "var": lambda value: value,
    "count": lambda *bounds: map(Int, range(*bounds)),
    "select": lambda condition, chosen, other: chosen if condition else other,
    "max": _by_component(np.maximum),
    "any": np.any,
    "floor": lambda x: np.float64(math.floor(x)),
    "dot": lambda v, w: np.dot(v.items, w),
    "small": _by_component(lambda x: np.clip(x, -500, 500)),
    "bump_field": _bump_field,
    "bump_item": _bump_item,
    "first_over": lambda cells, n: next((Int(i) for i in range(4) if cells[i] > n), n),
    "turned": lambda v: Vec3(v.y, v.z, -v.x),
    "both": lambda n, v: (n + Int(v.x), v.z),
}
