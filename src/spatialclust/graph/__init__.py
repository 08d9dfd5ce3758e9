"""Which nodes are adjacent."""
