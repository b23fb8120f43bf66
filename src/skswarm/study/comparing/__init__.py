"""Running methods over data sets, and testing their differences."""
