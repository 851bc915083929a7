"""Guides: rough pictures that give a collage its shape. Each file is one source of them."""
