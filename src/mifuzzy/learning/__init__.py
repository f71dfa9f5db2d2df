"""Arrays in, arrays out: objectives and their gradients, seeding, training and c-means."""
