"""What a user knows of the clusters: labels, pairs, sizes and separation."""
