"""Reading and writing pictures and artworks."""
