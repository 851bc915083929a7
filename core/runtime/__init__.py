"""What every job stands on: the studio, devices, memory, models, settings, limits and errors."""
