"""The shader language: types, the tracer, its targets and the library."""
