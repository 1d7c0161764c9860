"""Reading what users write: scripts, the names of presets, and values given as text."""
