"""The `shadeloom` command."""
