"""What a printout or a page adds for a model of linked rows."""

from typing import TYPE_CHECKING, Any

from skswarm.report.wording import count, percent

if TYPE_CHECKING:
    from skswarm.evaluation.measures import ClassScores
    from skswarm.evaluation.rule_study import RuleStudy

LOCAL_HEADING = "The local model, whose beliefs about each row the ants carry:"


def collective_text(model: Any) -> str:
    """The whole model. All but the rules is comments, so that they can be parsed."""
    comments = [f"# {x if x.isprintable() else ascii(x)}".rstrip() for x in model_lines(model)]
    return "\n".join([str(model.rules_), *[""] * bool(comments), *comments])


def model_lines(model: Any) -> list[str]:
    lines = [f"{name}: {meaning}." for name, meaning in used_meanings(model).items()]
    if model.local_ is not None:
        card = [line for line in str(model.local_).splitlines() if line and line[0] != "#"]
        lines += ["", LOCAL_HEADING, *(f"  {line}" for line in card)]
    return lines


def used_meanings(model: Any) -> dict[str, str]:
    if model._links is None:
        return {}
    names = {c.name for c in model._links.columns} & {c.name for c in model.rules_.source_columns}
    kinds = {name.partition(": ")[0] for name in names}
    return {kind: text for kind, text in model._links.meanings().items() if kind in kinds}


def link_sentences(study: "RuleStudy") -> list[str]:
    """The network, and what simpler ways score."""
    if (found := study.links) is None:
        return []
    lines = [
        f"{name}, on the same rows: {_figures(study, scores)}."
        for name, scores in (
            ("The same learner without links", found.columns_alone),
            ("A vote of the neighbours", found.vote),
        )
        if scores is not None
    ]
    if study.estimate.source != "training":
        lines.append("The judged rows kept their links, but no part of the model saw their labels.")
    lines.append(
        f"The network has {count(found.n_links, 'link')} among {count(found.n_rows, 'row')}, "
        f"{study.n_rows:,} of them with a label and {found.n_unlinked:,} with no link."
    )
    if found.alike is not None and found.alike_by_chance is not None:
        lines.append(
            f"Linked rows share their class {percent(found.alike)} of the time, against "
            f"{percent(found.alike_by_chance)} by chance."
        )
    if not used_meanings(found.model):
        lines.append("The model makes no use of the links.")
    return lines


def sections(study: Any) -> dict[str, Any]:
    """What ``links.html`` shows."""
    return {
        "link_sentences": link_sentences(study),
        "link_meanings": study.links and used_meanings(study.links.model),
        "local_heading": LOCAL_HEADING,
    }


def _figures(study: "RuleStudy", scores: "ClassScores") -> str:
    roc = None if study.positive is None else scores.roc(study.positive)
    return f"accuracy {percent(scores.accuracy.value)}" + (f", AUC {roc.auc:.3f}" if roc else "")
