"""Tracing a material so that it repeats.

While a tile is traced, each number that comes from a coordinate has a drift: how much it changes
from one tile to the next. Arithmetic carries drifts along, as it would derivatives. A texture reads
the drift of its point, moves the point so that a tile spans whole cells, and wraps their numbers.
Its result then has no drift. None of this runs for any other program.
"""
