"""A run on Dask workers: read in blocks, matched in partitions, by the same code as a run in memory."""
