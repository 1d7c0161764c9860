"""One module a command, each with a docstring for --help, `add_arguments` and `run`.

A command imports the engine inside `run`, so that --help and mistakes in usage answer at once.
"""
