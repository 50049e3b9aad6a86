"""Exit codes, which scripts depend on. A bug ends in a traceback and 1."""

DONE = 0
BAD_INPUT = 2
GATE_FAILED = 3
VERIFICATION_FAILED = 4
INTERRUPTED = 130
