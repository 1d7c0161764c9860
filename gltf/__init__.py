"""Reading and writing glTF, without Blender."""
