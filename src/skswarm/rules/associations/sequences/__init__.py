"""Rules about the order of events, and their miner."""
