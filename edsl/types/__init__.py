"""The types of the language, and what Python's operators mean on them."""
