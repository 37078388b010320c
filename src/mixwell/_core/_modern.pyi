"""Types of the bindings in _core/modern."""
