"""Rules that turn numbers into findings, and the report that holds them."""
