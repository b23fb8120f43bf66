"""The colony behind AntTreeMiner."""
