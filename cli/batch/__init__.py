"""`shadeloom batch`: many bakes, each an ordinary `shadeloom bake` in a process that may die."""
