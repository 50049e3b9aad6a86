"""Suggesting a template for a file: from its values first, and from its headers second."""
