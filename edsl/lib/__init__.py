"""The shader library, written in the language itself."""
