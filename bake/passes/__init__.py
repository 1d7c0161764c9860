"""The compute passes of a bake, written in the shader language."""
