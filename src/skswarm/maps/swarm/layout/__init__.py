"""How SwarmMap lays its items out."""
