"""256-bit modular arithmetic on a generic struct: addition, and Montgomery multiplication."""

# A length in a type, as in BigInt[8], is beyond a type checker.
# mypy: disable-error-code="type-arg, valid-type, misc, attr-defined, call-arg, operator, arg-type"

import random
from typing import Any, Generic, Self, TypeVar

from shadeloom import *

N = TypeVar("N")

PRIME = 2**256 - 2**32 - 977  # secp256k1's


@function
def add_with_carry(sh: Shader, a: UInt, b: UInt, carry: InOut[UInt]) -> UInt:
    sh.partial = a + b
    sh.total = sh.partial + carry.value
    carry.value = UInt(sh.partial < a) + UInt(sh.total < sh.partial)
    return sh.total


@function
def multiply_add(sh: Shader, a: UInt, b: UInt, addend: UInt, carry: InOut[UInt]) -> UInt:
    """The low word of a * b + addend + carry. The high word becomes the carry."""
    sh.low = (a & 0xFFFF) * (b & 0xFFFF)
    sh.first = (a >> 16) * (b & 0xFFFF) + (sh.low >> 16)
    sh.second = (a & 0xFFFF) * (b >> 16) + (sh.first & 0xFFFF)
    sh.total = add_with_carry(a * b, addend, carry)
    carry.value += (a >> 16) * (b >> 16) + (sh.first >> 16) + (sh.second >> 16)
    return sh.total


@struct
class BigInt(Generic[N]):
    """N words of 32 bits, the lowest first."""

    words: Array[UInt, N]

    @classmethod
    def of(cls, number: int) -> Self:
        """A constant, from an integer of Python's. A classmethod stays plain Python."""
        (count,) = cls.type_arguments
        return cls([number >> 32 * k & 0xFFFFFFFF for k in range(count)])

    def add(self, sh: Shader, other: Self, carry_in: UInt = UInt(0)) -> tuple[Self, UInt]:
        """The sum, and the carry out of it."""
        sh.sum, sh.carry = var(self), var(carry_in)
        with sh.for_(len(self.words)) as i:
            sh.sum.words[i] = add_with_carry(self.words[i], other.words[i], sh.carry)
        return sh.sum, sh.carry

    def __invert__(self) -> Self:
        return type(self)([~word for word in self.words])

    def reduced(self, overflow: UInt, modulus: Self) -> Self:
        """Of a number under twice the modulus, whose next word is `overflow`."""
        difference, fits = self.add(~modulus, 1)
        return select((fits | overflow) != 0, difference, self)

    def add_modulo(self, other: Self, modulus: Self) -> Self:
        total, carry = self.add(other)
        return total.reduced(carry, modulus)

    def montgomery(self, sh: Shader, other: Self, modulus: int) -> Self:
        """self * other / 2**(32 N), modulo an odd number that is fixed while tracing."""
        count = len(self.words)
        sh.modulus = self.of(modulus)
        sh.t, sh.top = var(type(self)), var(UInt)
        with sh.for_(count) as i:
            # Add one row of the product, and the multiple of the modulus that clears the low word.
            sh.carry, sh.carry_2, sh.overflow = var(UInt), var(UInt), var(sh.top)
            sh.factor = (sh.t.words[0] + self.words[0] * other.words[i]) * pow(-modulus, -1, 2**32)
            with sh.for_(count) as j:
                sh.word = multiply_add(self.words[j], other.words[i], sh.t.words[j], sh.carry)
                sh.cleared = multiply_add(sh.modulus.words[j], sh.factor, sh.word, sh.carry_2)
                with sh.if_(j > 0):  # Dropping the low word divides by 2**32.
                    sh.t.words[j - 1] = sh.cleared
            sh.t.words[-1] = add_with_carry(sh.carry, sh.carry_2, sh.overflow)
            sh.top = sh.overflow
        return sh.t.reduced(sh.top, sh.modulus)

    def multiply_modulo(self, other: Self, modulus: int) -> Self:
        undo = self.of(pow(2, 64 * len(self.words), modulus))
        return self.montgomery(other, modulus).montgomery(undo, modulus)


U256 = BigInt[8]


@kernel
def arithmetic(
    sh: Shader,
    a: Buffer[U256],
    b: Buffer[U256],
    sums: Output[U256],
    products: Output[U256],
    modulus: object = PRIME,
) -> None:
    i = thread_index()
    sh.x, sh.y = a[i], b[i]
    sums[i] = sh.x.add_modulo(sh.y, U256.of(modulus))
    products[i] = sh.x.multiply_modulo(sh.y, modulus)


def integers(array: Any) -> list[int]:
    return [int.from_bytes(words.tobytes(), "little") for words in array["words"]]


def add_and_multiply(
    a: list[int], b: list[int], modulus: int = PRIME, backend: str = "wgpu"
) -> list[list[int]]:
    """The sums and the products of numbers under an odd modulus."""
    given = {"a": list(map(U256.of, a)), "b": list(map(U256.of, b))}
    return [
        integers(result) for result in arithmetic.run(**given, modulus=modulus, backend=backend)
    ]


if __name__ == "__main__":
    x, y = random.randrange(PRIME), random.randrange(PRIME)
    [total], [product] = add_and_multiply([x], [y])
    assert (total, product) == ((x + y) % PRIME, x * y % PRIME)
    print(f"{x:#x}\n* {y:#x}\n= {product:#x}")
