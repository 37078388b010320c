"""The installed version, looked up on first use because that is slow."""

from functools import cache


@cache
def version() -> str:
    from importlib import metadata

    return metadata.version("mixwell")
