"""Noticing changes: for live mode, and for the mark on a bake that is out of date."""
