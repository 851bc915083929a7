"""The server's side of the collage editor."""
