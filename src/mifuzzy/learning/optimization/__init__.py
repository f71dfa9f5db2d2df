"""Moving the numbers of given rules: losses, objectives and the one training loop."""
