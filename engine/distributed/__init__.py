"""A run in blocks, for files larger than memory: on Dask workers, or in one process with the rest on disk."""
