"""Meshes as plain arrays: topology, tangents, UV checks, unwrapping and packing."""
