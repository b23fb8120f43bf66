"""The parts that make a model of the rules of a search: list strategies and stopping rules."""
