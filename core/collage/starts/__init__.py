"""Where a run's patches start. Each file is one way, and `search` chooses among them."""
