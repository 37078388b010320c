"""The standard benchmarks, beside arviz-stats, NumPyro and stansummary: `python -m bench`."""

from bench import arrays, files

files.main()
arrays.main()
