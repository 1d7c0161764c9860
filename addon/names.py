"""What the add-on calls the things that it adds to a scene."""

BAKE_UV = "Shadeloom"  # the UV map
COLORS = "Shadeloom Color"  # the colour attribute
EDITED_UV = "Shadeloom edited"  # a temporary one, on which an edited bake is read
PAINT_UV = "Shadeloom Paint"  # that of painted masks and layers, as in edsl/lib/pictures.py
PAINT_MARK = "shadeloom_paint"  # a custom property of their images
MAP_MARK = "shadeloom_map"  # a custom property: the name of the map, on each image of a bake
