"""Noticing where a shader's Python would mean something else than its trace. Emits nothing."""
