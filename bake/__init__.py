"""Baking: materials evaluated over a mesh, as texture maps."""
