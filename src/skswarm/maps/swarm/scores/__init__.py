"""How far to trust a map: confidence, stability and outlier scores."""
