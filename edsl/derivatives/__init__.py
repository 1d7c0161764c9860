"""Derivatives, carried forward while tracing.

A value that depends on what is being varied has tangents: for each direction, a value of its own
type that says how fast it changes. Arithmetic makes them from one table of rules. Whatever only
moves numbers about, such as a struct, a variable or a call, does the same to their tangents.
None of this runs for a program that asks for no derivative.
"""
