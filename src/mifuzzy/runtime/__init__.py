"""How work runs: threads, compiling, shards, progress and checkpoints."""
