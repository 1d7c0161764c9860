"""Each operation against numpy, on every target, with operands traced, literal and named."""

import functools
import inspect
import itertools

import numpy as np
import pytest
from operation_table import OPERATIONS, VALUES
from support.differential import TARGETS, Case, literal, run, storages_of

from shadeloom import language
from shadeloom.edsl.calls import bits, intrinsics
from shadeloom.edsl.types.numeric import Numeric, numeric_type

DTYPES = {"f32": np.float64, "i32": np.int64, "u32": np.int64, "bool": bool}
MOST_SAMPLES = 300
CONSTANTS = 4  # how many of an operand's values are tried as constants


def pools(operation):
    values = [operation.values or VALUES[storage] for storage in operation.storages]
    return [
        np.array(np.float32(pool) if storage == "f32" else pool, DTYPES[storage])
        for pool, storage in zip(values, operation.storages, strict=True)
    ]


def kinds_of(operation, size):
    return tuple(
        numeric_type(storage, 1 if index in operation.scalars else size)
        for index, storage in enumerate(operation.storages)
    )


def inputs_of(operation, size):
    """Scalars in every combination, up to a limit. Vectors at random, the first all of one edge."""
    generator = np.random.default_rng(size)
    if size == 1:
        rows = list(itertools.product(*(range(len(pool)) for pool in pools(operation))))
        picks = generator.permutation(rows)[:MOST_SAMPLES].T
        return tuple(pool[pick, None] for pool, pick in zip(pools(operation), picks, strict=True))
    pairs = zip(pools(operation), kinds_of(operation, size), strict=True)
    return tuple(
        np.vstack([np.full(kind._size, pool[0]), generator.choice(pool, (24, kind._size))])
        for pool, kind in pairs
    )


def traced(operation, size):
    inputs = inputs_of(operation, size)
    case = Case(lambda sh, *values: operation.traced(*values), kinds_of(operation, size), inputs)
    return case, [inputs]


def constants_of(operation, size):
    """For each operand, the values that it takes as a constant."""
    pairs = zip(pools(operation), kinds_of(operation, size), strict=True)
    if size == 1:
        return [pool[:CONSTANTS, None] for pool, _ in pairs]
    return [[np.resize(pool, kind._size)] for pool, kind in pairs]


def partly_literal(operation, size):
    """Each operand in turn is a literal, for which guards are left out or operations replaced."""
    kinds, inputs = kinds_of(operation, size), inputs_of(operation, size)
    inputs = tuple(values[:40] for values in inputs)
    swaps = [
        (at, c) for at, constants in enumerate(constants_of(operation, size)) for c in constants
    ]

    def swapped(values, at, value):
        return (*values[:at], value, *values[at + 1 :])

    def python(sh, *values):
        return [operation.traced(*swapped(values, at, literal(kinds[at], c))) for at, c in swaps]

    variants = [swapped(inputs, at, np.broadcast_to(c, inputs[at].shape)) for at, c in swaps]
    return Case(python, kinds, inputs), variants


def named(operation, size):
    """The operands are constants that only the target's compiler sees through."""
    kinds, constants = kinds_of(operation, size), constants_of(operation, size)
    samples = list(itertools.product(*constants))[:: 7 if len(kinds) == 3 else 1]

    def python(sh):
        def name(kind, numbers):
            sh.named = literal(kind, numbers)
            return sh.named

        return [operation.traced(*map(name, kinds, sample)) for sample in samples]

    return Case(python), [tuple(numbers[None] for numbers in sample) for sample in samples]


@functools.cache
def trials(mode):
    chosen = [(operation, size) for operation in OPERATIONS for size in operation.sizes]
    if mode is not traced:
        chosen = [(o, size) for o, size in chosen if size in (1, 3)]
    if mode is partly_literal:
        chosen = [(operation, size) for operation, size in chosen if len(operation.storages) > 1]
    return [(operation, size, *mode(operation, size)) for operation, size in chosen]


def expected(operation, variant, storage):
    with np.errstate(all="ignore"):
        result = operation.reference(*variant)
    if storage in ("i32", "u32"):
        low = -(2**31) if storage == "i32" else 0
        result = (np.asarray(result).astype(np.int64) - low) % 2**32 + low
    return np.asarray(result, np.float64)


def mismatches(operation, size, case, variants, result):
    storage = storages_of(case)[0]
    for variant, got in zip(variants, np.hsplit(result, len(variants)), strict=True):
        wanted = expected(operation, variant, storage)
        assert wanted.shape == got.shape
        allowed = operation.tolerance * np.maximum(1, abs(wanted)) * (storage == "f32")
        for row in np.flatnonzero(~(abs(got - wanted) <= allowed).all(axis=1))[:1]:
            given = ", ".join(str(values[row].tolist()) for values in variant)
            kind = kinds_of(operation, size)[-1].__name__
            yield f"{operation.name}({given}) on {kind} gave {got[row]}, not {wanted[row]}"


def check(target, mode):
    results = run(target, [case for _, _, case, _ in trials(mode)])
    pairs = zip(trials(mode), results, strict=True)
    wrong = [line for trial, result in pairs for line in mismatches(*trial, result)]
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("mode", [traced, partly_literal, named], ids=lambda mode: mode.__name__)
@pytest.mark.parametrize("target", TARGETS)
def test_every_operation_has_its_meaning(target, mode):
    check(target, mode)


def test_constants_fold_to_the_same_meaning():
    check("folded", traced)


def test_every_intrinsic_and_operator_is_in_the_table():
    covered = {operation.name for operation in OPERATIONS}
    functions = inspect.getmembers(language, inspect.isfunction)
    modules = intrinsics.__name__, bits.__name__
    public = {name for name, function in functions if function.__module__ in modules}
    methods = {
        name.strip("_")
        for name, member in vars(Numeric).items()
        if name.startswith("__") and inspect.isfunction(member)
    }
    operators = {name for name in methods if name[1:] not in methods} - {"hash"}
    assert len(public) > 40 and len(operators) > 20
    assert public | operators <= covered
