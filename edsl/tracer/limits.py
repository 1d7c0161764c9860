"""Sizes past which a driver crashes, hangs or gives wrong numbers. They hold on every target."""

from __future__ import annotations

from ..errors import TooLarge

# Chromium refuses 63. Mesa's software driver keeps 80 masks, and silently ignores conditions that
# lie deeper: the rest is left for accessors, guarded stores and the entry point.
MAX_NESTING = 62
MAX_STATEMENTS = 200_000  # in one function
MAX_INLINED_STATEMENTS = 2_000_000  # drivers copy a function into each of its callers
# Every thread may get its own copy of an array, which makes long ones slow, and hangs some drivers.
MAX_LOCAL_WORDS = 1024
# Mesa's compiler takes minutes over a chain of 4,000.
MAX_INTEGER_PRODUCTS = 2000


def too_deep() -> TooLarge:
    return TooLarge(
        f"blocks nest more than {MAX_NESTING} deep here, counting those of called functions and "
        "each earlier elif_, return_ and continue_: use a table, a loop or separate if_ blocks"
    )


def too_long(what: str, most: int) -> TooLarge:
    return TooLarge(
        f"this makes more than {most:,} {what}: repeat with sh.for_, which Python does not unroll"
    )


def too_many_words(what: str) -> TooLarge:
    return TooLarge(f"{what} holds at most {MAX_LOCAL_WORDS} numbers: use a Buffer of its elements")
