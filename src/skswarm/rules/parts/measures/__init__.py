"""The parts that judge terms and rules: heuristics, quality measures and pruners."""
