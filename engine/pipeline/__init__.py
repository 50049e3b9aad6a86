"""A manifest in, a result and its summary out."""
