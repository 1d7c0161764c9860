"""Shaders that an engine runs at every pixel: a material as a function, and whole stages."""
