"""Bundles: materials, kernels and graphs as files that need no Python."""
