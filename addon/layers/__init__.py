"""A material's layers in Blender: how they are stored, edited, painted and read."""
