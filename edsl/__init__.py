"""The shader language: types, the tracer, its targets and the library."""

# The types and their operators refer to each other, and load in a working order from here.
from .types import basic_types as basic_types
