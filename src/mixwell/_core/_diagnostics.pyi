"""Types of the bindings in _core/diagnostics."""
