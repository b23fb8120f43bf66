"""PMML 4.4 documents for lists and scorecards."""
