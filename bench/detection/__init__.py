"""Which diagnostic catches which fault, and how often each fails a healthy fit."""
