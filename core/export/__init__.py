"""Takes an artwork out as a picture, a layered file or a timelapse. `formats.py` has the table of formats."""
