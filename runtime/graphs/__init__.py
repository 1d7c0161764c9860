"""Graphs: sequences of dispatches that are recorded as plain data, and submitted at once."""
