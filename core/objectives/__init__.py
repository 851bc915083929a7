"""Ways to score pixels. Lower is better."""
