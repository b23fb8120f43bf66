"""What all rows of a long table add to its sample, by statistics that add up over partitions."""
