"""Devices, arrays and dispatch. The GPU is driven from a worker process: see docs/python.md."""
