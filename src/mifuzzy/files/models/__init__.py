"""Systems and fitted models on disk, in each format."""
