"""AntMiner+: a colony on an acyclic graph, whose walk is in ``layers``."""
