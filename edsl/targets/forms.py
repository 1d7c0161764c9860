"""The shapes that an operation's text can take, with no more brackets than it needs."""

from __future__ import annotations

from collections.abc import Callable, Sequence

# Ranks, from the tightest binding to the loosest.
ATOM, UNARY, PRODUCT, SUM, SHIFT, COMPARISON, BITWISE, LOGIC, CHOICE = range(9)

Expression = tuple[str, int]
Form = Callable[..., Expression]


def operand(expression: Expression, loosest: int = ATOM) -> str:
    """The text, bracketed if it binds more loosely than that."""
    text, rank = expression
    return text if rank <= loosest else f"({text})"


def infix(symbol: str, rank: int, left: int, right: int) -> Form:
    """A binary operator, with the loosest rank that each side may have without brackets."""

    def form(a: Expression, b: Expression) -> Expression:
        first = a[0] if a[1] <= left else f"({a[0]})"
        second = b[0] if b[1] <= right else f"({b[0]})"
        return f"{first} {symbol} {second}", rank

    return form


def prefix(symbol: str) -> Form:
    return lambda a: (symbol + operand(a), UNARY)


def arguments(expressions: Sequence[Expression]) -> str:
    listed = ", ".join([text for text, _ in expressions])
    if " < " not in listed:
        return listed
    # WGSL would read `a < b, c > d` as a template list.
    last = len(expressions) - 1
    return ", ".join(
        f"({text})" if rank >= COMPARISON and index < last and " < " in text else text
        for index, (text, rank) in enumerate(expressions)
    )


def call(name: str) -> Form:
    return lambda *expressions: (f"{name}({arguments(expressions)})", ATOM)


def template(pattern: str, rank: int = ATOM, loosest: int = CHOICE) -> Form:
    """Text with {0}, {1} for the operands, each bracketed if it is looser than `loosest`."""
    return lambda *operands: (pattern.format(*(operand(o, loosest) for o in operands)), rank)


def conditional(chosen: Expression, other: Expression, condition: Expression) -> Expression:
    """C's `?:`."""
    first, second = operand(chosen, LOGIC), operand(other, LOGIC)
    return f"{operand(condition, LOGIC)} ? {first} : {second}", CHOICE


SYMBOLS = dict(
    zip(
        "add sub mul div rem neg shl shr and or xor not lt le gt ge eq ne".split(),
        "+ - * / % - << >> & | ^ ~ < <= > >= == !=".split(),
        strict=True,
    )
)

# Bracketed for the strictest target, which also spares readers from knowing C's table.
C_OPERATORS: dict[str, Form] = {
    "add": infix("+", SUM, SUM, PRODUCT),
    "sub": infix("-", SUM, SUM, PRODUCT),
    "mul": infix("*", PRODUCT, PRODUCT, UNARY),
    "div": infix("/", PRODUCT, PRODUCT, UNARY),
    "rem": infix("%", PRODUCT, PRODUCT, UNARY),
    "neg": prefix("-"),
    "shl": infix("<<", SHIFT, UNARY, UNARY),
    "shr": infix(">>", SHIFT, UNARY, UNARY),
    "and": infix("&", BITWISE, UNARY, UNARY),
    "or": infix("|", BITWISE, UNARY, UNARY),
    "xor": infix("^", BITWISE, UNARY, UNARY),
    "not": prefix("~"),
    "lt": infix("<", COMPARISON, SUM, SUM),
    "le": infix("<=", COMPARISON, SUM, SUM),
    "gt": infix(">", COMPARISON, SUM, SUM),
    "ge": infix(">=", COMPARISON, SUM, SUM),
    "eq": infix("==", COMPARISON, SUM, SUM),
    "ne": infix("!=", COMPARISON, SUM, SUM),
    "and Bool": infix("&&", LOGIC, COMPARISON, COMPARISON),
    "or Bool": infix("||", LOGIC, COMPARISON, COMPARISON),
    "xor bool": infix("!=", COMPARISON, SUM, SUM),
    "not bool": prefix("!"),
}
