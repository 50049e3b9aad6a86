"""One reader for each format. Each turns the bytes of a file into grids."""
