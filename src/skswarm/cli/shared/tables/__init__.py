"""The tables that commands read and write: their columns, targets, parts and rows."""
