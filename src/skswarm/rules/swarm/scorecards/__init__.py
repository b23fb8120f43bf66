"""The scorecard learners: a colony that searches sets of terms, whose weights are refitted.

Here a *term* is a line of a card, as in the manual, and its type is ``Antecedent``. It is made of
*conditions*, which ``rules.index`` calls ``Term`` after Ant-Miner. An *output* is one total of the
card. Tuned numbers come from the field tables of benchmarks/scorecards.py.
"""
