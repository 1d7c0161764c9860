"""Tracing: the bodies, blocks and names that a running shader function emits into."""
