"""The inspiration procedure: style transfer, and Dirdist as an instrument."""
