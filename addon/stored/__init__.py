"""A bake as a scene holds it: a cache of its source, and whatever a person has made of it."""
