"""Fields on the host, and in graphs."""
