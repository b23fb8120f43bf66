"""Rules for a hierarchy of classes: the tree of classes, the rule model and its weights."""
