"""Operators. Each is a thin layer over addon/, in a module of this folder, where it is found."""

import importlib
import pkgutil

CLASSES = tuple(
    value
    for _, module, _ in pkgutil.iter_modules(__path__)
    for name, value in vars(importlib.import_module(f"{__name__}.{module}")).items()
    if name.startswith("SHADELOOM_") and value.__module__ == f"{__name__}.{module}"
)
