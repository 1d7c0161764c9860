"""Which triangle each texel belongs to."""
