"""The verdict on simulated chains with planted faults."""
