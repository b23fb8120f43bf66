"""The checks and docstring entries of the parameters that relate columns, in lists and cards."""

from collections.abc import Collection

from skswarm.core.parameters import of_type, one_of, optional

RELATION_PARAMETERS = {
    "dominance_cst": optional(of_type("a list of pairs of conditions", Collection)),
    "interaction_cst": optional(of_type("a list of groups of columns", Collection)),
    "forbidden_interactions": optional(of_type("a list of groups of columns", Collection)),
    "interaction_mode": one_of("hard", "soft"),
}

RELATION_DOCS = """
    dominance_cst : list of pairs of str, optional
        Such as ``[("job = temporary", "job = permanent")]``: the probability of ``classes_[1]``,
        or the predicted number, is never lower for a row that meets the first condition than for
        an otherwise equal row that meets the second. On two columns, each row meets only its own.
        It is hard or soft by ``monotonic_mode``.
    interaction_cst : {"pairwise", "no_interactions"} or list of groups of columns, optional
        A rule's columns must all lie in one group, by name or position. As in scikit-learn, the
        columns that no group lists form one more.
    forbidden_interactions : list of groups of columns, optional
        No rule may have two columns of one group.
    interaction_mode : {"hard", "soft"}, default="hard"
        Under "soft", those two yield to strong evidence."""
