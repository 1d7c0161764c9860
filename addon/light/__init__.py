"""The scene's light, baked by Cycles in a second Blender."""
