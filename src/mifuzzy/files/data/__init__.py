"""Data on disk: tables, folders of bags, and their labels."""
