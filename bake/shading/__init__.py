"""The host side of the passes that run a material."""
