"""ANFIS for a number: lines by least squares, and premises until they converge."""
