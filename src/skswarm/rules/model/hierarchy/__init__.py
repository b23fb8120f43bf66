"""Rules for a hierarchy of classes."""
