"""Reading Blender's shader nodes."""
