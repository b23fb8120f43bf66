"""The parts that find a rule: colonies on their graphs, particle swarms, and local search."""
