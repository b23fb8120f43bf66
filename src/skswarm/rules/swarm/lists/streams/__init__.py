"""Learning a rule list from batches of rows."""
