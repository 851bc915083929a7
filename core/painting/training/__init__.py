"""Trains an artist and its decoder from photographs."""
