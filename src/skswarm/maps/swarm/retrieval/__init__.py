"""How SwarmMap finds its clusters, from the graph of nearest neighbours."""
