"""From how true the rules are to the outputs: an object for each kind of system."""
