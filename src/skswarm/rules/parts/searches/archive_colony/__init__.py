"""Ant-MinerMA's search: pheromone chooses the columns, and archives their conditions."""
