"""A finished run in blocks, cut into parts that each hold rows which must be seen together."""
