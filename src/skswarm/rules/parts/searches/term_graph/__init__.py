"""The colony of the Ant-Miner line, whose ants add one term at a time in any order."""
