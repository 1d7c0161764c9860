"""From a scene to every decision about its bake, without Blender or a GPU."""
