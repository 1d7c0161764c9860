"""The entries of the table of node kinds: see ../table.py."""
