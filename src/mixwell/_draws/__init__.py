"""`Draws`, and how arrays and trees of arrays become one."""
