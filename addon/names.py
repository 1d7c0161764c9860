"""What the add-on calls the things that it adds to a mesh."""

BAKE_UV = "Shadeloom"  # the UV map
COLORS = "Shadeloom Color"  # the colour attribute
