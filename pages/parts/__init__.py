"""The larger parts of single pages."""
