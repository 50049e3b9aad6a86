"""The workbench: one page a file."""
