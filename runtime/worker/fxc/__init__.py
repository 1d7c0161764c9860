"""What FXC, the compiler for Direct3D 12, needs."""
