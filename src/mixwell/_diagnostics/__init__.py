"""Per-variable diagnostics. The `mixwell` namespace exports them."""
