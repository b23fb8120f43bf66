"""TACO-miner: rules from the inputs that excite a trained network."""
