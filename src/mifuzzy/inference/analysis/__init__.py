"""Questions about a rule base itself, as opposed to its answers on data."""
