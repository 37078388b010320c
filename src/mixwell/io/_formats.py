"""The names of the file formats."""

STAN, TRACE_LOG, TABLE = "Stan CSV", "trace log", "table"
HDF5, ZARR, PARQUET, NPY, NPZ, JSON, CODA = "HDF5", "Zarr", "Parquet", "npy", "npz", "JSON", "CODA"
