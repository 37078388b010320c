"""A cached property that takes no lock, as Python's own does from 3.12 on.

That of 3.11 holds one lock for all instances. Threads then take turns, and a child that is forked
meanwhile waits forever for a thread that it does not have.
"""

# ruff: noqa: TID251

import functools
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING or sys.version_info >= (3, 12):
    from functools import cached_property
else:

    class cached_property(functools.cached_property):
        def __get__(self, instance, owner=None):
            if instance is None:
                return self
            # If two threads compute the value, both get the first.
            return vars(instance).setdefault(self.attrname, self.func(instance))


__all__ = ["cached_property"]
