"""What held-out bags say to keep: which rules, how many, and how sure."""
