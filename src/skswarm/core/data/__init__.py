"""Tables, weights, bins, blocks and samples."""
