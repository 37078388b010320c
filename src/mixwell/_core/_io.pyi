"""Types of the bindings in _core/io."""
