"""Files that each hold one bag as an array, and are read as needed."""
