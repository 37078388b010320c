"""Whether there are enough draws for a method."""

from mixwell._diagnostics.entry import require_size as require_size
