"""Reading objects, meshes and frames as a render sees them."""
