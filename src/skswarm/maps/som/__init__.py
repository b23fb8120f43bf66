"""Self-organizing maps, their landscapes, and U*C."""
