"""Rule learning: labelled bags in, arrays of rules out."""
