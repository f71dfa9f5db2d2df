"""Where rules start: at instances, at clusters, along a direction, or from a search."""
