"""The standard benchmarks, beside the peers: `python -m bench`."""

from bench import arrays, files

files.main()
arrays.main()
