"""GLSL, HLSL and Slang, for renderers of one's own, and for Unity and Unreal."""
