"""SwarmMap: its graph, its clusters and its layout."""
