"""From the bytes of a file to typed rows that know their file and line."""
