"""What a result means: the bridge, the journal, tuning, causes and proposals."""
