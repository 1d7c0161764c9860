"""A stack of layers as plain data: traced to one program, printed as a script, kept as a preset."""
