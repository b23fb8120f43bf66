"""The scorecard learners: a colony that searches sets of terms, whose weights are refitted."""
