"""Blender's shader nodes, as plain data, turned into calls to the shader library.

    graph.py ── walk.py and kinds/ ──> expression.py ──┬─ run.py     traces the calls
                                                       └─ script.py  prints the same calls

table.py says how to add a kind of node. library.py is what the printed scripts import.
"""
