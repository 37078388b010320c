"""What the start of a text file says: its dialect, columns and sampler settings."""
