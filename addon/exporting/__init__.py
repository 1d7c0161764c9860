"""Writing a scene's bake to files, and leaving the scene as it was."""
