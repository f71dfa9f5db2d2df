"""Export to one C99 header, from the forms to which the engine lowers a system."""
