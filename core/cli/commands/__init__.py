"""The commands, grouped as the nodes are. Each returns its results by name, the one to print first."""
