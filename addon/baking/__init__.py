"""A bake in Blender: gather a plan, compute it, and apply the result."""
