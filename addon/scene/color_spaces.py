"""What Blender calls colour spaces."""

# Names in Blender's own colour configuration, and then in others that studios use.
SRGB_NAMES = ("sRGB", "sRGB - Texture", "sRGB Encoded Rec.709 (sRGB)", "Utility - sRGB - Texture")
