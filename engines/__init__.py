"""A material as a live shader for an engine, with the mesh and the images that go with it."""
