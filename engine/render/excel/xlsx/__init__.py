"""The xlsx format itself (ECMA-376), written a column at a time."""
