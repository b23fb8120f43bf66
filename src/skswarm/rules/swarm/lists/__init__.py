"""The learners of rule lists."""
