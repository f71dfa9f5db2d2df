"""Learning from bags too large to hold, on a working set of their instances."""
