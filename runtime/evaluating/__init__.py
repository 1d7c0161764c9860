"""Calling shader code on numbers and numpy arrays, by tracing it into a kernel and running that."""
