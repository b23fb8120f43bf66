"""Topic maps: free text as coordinates, and the words that set a region apart."""
