"""Fuzzy, possibilistic and relational c-means, and the measures of a partition."""
