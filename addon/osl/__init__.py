"""Rendering a script in Cycles, as a Script node."""
