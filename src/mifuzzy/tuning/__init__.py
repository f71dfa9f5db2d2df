"""Moving the numbers of any system, on data or on a cost, while it stays the same system."""
