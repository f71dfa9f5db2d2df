"""Every form of table, opened behind one interface."""
