"""The views of the Rules page."""
