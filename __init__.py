"""Shadeloom: procedural GPU shading for Blender."""
