"""The HTTP API: each endpoint parses, calls one use case and answers."""
