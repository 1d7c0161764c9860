"""Occlusion, thickness, curvature and bevels: computed before shading, and kept on the device."""
