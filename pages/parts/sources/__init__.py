"""The views of the Sources page."""
