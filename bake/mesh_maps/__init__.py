"""Maps of a surface's shape, place and light, which need no material."""
