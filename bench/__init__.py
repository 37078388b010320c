"""Benchmarks and studies. Run one with `python -m bench.NAME` from the repository root."""
