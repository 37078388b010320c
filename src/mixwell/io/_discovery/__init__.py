"""Finding fits in folders, grouping their chain files, and accounting for every other file."""
