"""Sparse and quantised fields, written in the language over one buffer of words."""
