"""Defuzzifying Mamdani output sets without a grid."""
