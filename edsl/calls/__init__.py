"""What a script calls: the decorators, `sh`, and the built-in functions."""
