"""The training set, and its bags scaled, split into folds and packed for the kernels."""
