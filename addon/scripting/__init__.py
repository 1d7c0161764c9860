"""Scripts and presets as sources: their consent, controls and saved values."""
