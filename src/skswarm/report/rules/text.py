"""A rule study as text. Its comments do not keep the rules from being parsed."""

from typing import Any

from skswarm.evaluation.cutoff_table import has_cutoffs
from skswarm.evaluation.estimates import Estimate
from skswarm.evaluation.guidance import Lead
from skswarm.evaluation.lift import deciles, top_decile
from skswarm.evaluation.residuals import Errors
from skswarm.evaluation.rule_study import RuleStudy, Study, ValueStudy
from skswarm.report.rules.audits import audit_text
from skswarm.report.rules.links import link_sentences, model_lines
from skswarm.report.wording import count, fine_percent, percent
from skswarm.rules.formats.text import format_measure as measure
from skswarm.rules.model.scorecard import Scorecard

# A rule that fewer resamples find is called unsure.
SURE = 0.5
_LISTED_UNSURE = 8


def rule_text(study: RuleStudy | ValueStudy) -> str:
    """The rules, then their estimate as comments."""
    lines = estimate_lines(study)
    if study.links is not None and (parts := model_lines(study.links.model)):
        lines = [*parts, "", *lines]
    # A file's name may hold a line break, which would end the comment.
    comments = [
        f"# {line if line.isprintable() else ascii(line)}" if line else "" for line in lines
    ]
    return "\n".join([str(study.rules).rstrip("\n"), "", *comments, ""])


def estimate_lines(study: RuleStudy | ValueStudy) -> list[str]:
    lines = _value_lines(study) if isinstance(study, ValueStudy) else _class_lines(study)
    return lines + _stability_lines(study) + audit_text(study)


def _stability_lines(study: RuleStudy | ValueStudy) -> list[str]:
    """How many rules or terms are sure, and then the least sure ones."""
    rules, is_card = study.rules, isinstance(study.rules, Scorecard)
    if len(study.stability) < 2:
        return []
    if is_card:
        names = [" AND ".join(tests) for tests in rules.policy.antecedents()[1:]]
    else:
        names = [f"rule {number}" for number in range(len(rules) - 1)]
    shares = study.stability[1:] if is_card else study.stability[:-1]
    unsure = sorted(
        ((share, name) for share, name in zip(shares, names, strict=True) if share < SURE),
        key=lambda pair: pair[0],
    )
    lines = [
        f"Stability: searches on random halves of the rows usually find {len(names) - len(unsure)} "
        f"of the {count(len(names), 'term' if is_card else 'rule')} again"
        + (". Less sure, and how often found:" if unsure else ".")
    ]
    lines += [f"  {share:4.0%}  {name}" for share, name in unsure[:_LISTED_UNSURE]]
    if n_more := len(unsure[_LISTED_UNSURE:]):
        lines.append(f"  and {n_more} more")
    if (group := study.estimate.group) is not None:
        lines.append(f"The halves share groups of {group!r}, so those figures may be too high.")
    return lines


def _value_lines(study: ValueStudy) -> list[str]:
    scored, r2 = study.estimate.scores, study.estimate.scores.r2
    weighted = ", weighted" if study.weighted else ""
    errors = ("RMSE", scored.rmse, scored.baseline_rmse), ("MAE", scored.mae, scored.baseline_mae)
    return [
        "R2: undefined, as the scored rows all have one value"
        if r2 is None
        else f"R2: {r2:.3f}{weighted}"
        if isinstance(r2, float)  # from sums over partitions
        else f"R2: {r2.value:.3f} (95% interval {r2.low:.3f} to {r2.high:.3f}{weighted})",
        *(
            f"{name}: {measure(error)} ({measure(plain)} by always predicting the mean)"
            for name, error, plain in errors
        ),
        *_baseline_lines(study),
        *teacher_lines(study),
        *provenance(study),
    ]


def _class_lines(study: RuleStudy) -> list[str]:
    scores = study.estimate.scores
    accuracy = scores.accuracy
    weighted = ", weighted" if study.weighted else ""
    plain = [
        f"Accuracy: {percent(accuracy.value)} "
        f"(95% interval {percent(accuracy.low)} to {percent(accuracy.high)}{weighted})",
        f"Majority-class rate: {percent(study.majority_rate)} "
        f"(always {study.classes[study.majority]!r})",
    ]
    ranking, cost = [], []
    if study.positive is not None and (auc := study.positive_auc) is not None:
        ranking.append(
            f"AUC: {auc.value:.3f} (95% interval {auc.low:.3f} to {auc.high:.3f}{weighted}; "
            f"positive class {study.classes[study.positive]!r})"
        )
    if study.costs:
        mean, low, high = scores.cost_interval(study.class_costs)
        cost.append(
            f"Cost per row: {mean:.3g} (95% interval {low:.3g} to {high:.3g}; "
            f"the best single answer costs {scores.constant_cost(study.class_costs):.3g})"
        )
    lines = plain + ranking + cost
    if study.leads_with_ranking:
        lines = ranking + _lift_lines(study) + cost + decision_lines(study, "Decisions: ") + plain
    if study.hierarchical_scores:
        f_measure, precision, recall = map(percent, study.hierarchical_scores)
        lines.append(
            f"Hierarchical F-measure: {f_measure} (precision {precision}, recall {recall})"
        )
    lines += _baseline_lines(study) + link_sentences(study)
    lines += teacher_lines(study) + provenance(study)
    if study.fidelity is not None and study.teacher is None:
        lines.append(
            f"Fidelity: {percent(study.fidelity)} (training rows on which the rules agree with the "
            "model that they describe)"
        )
    return lines


def _named(label: Any) -> str:
    """A bare number would read as an amount."""
    return repr(label) if isinstance(label, str) else f"class {label!r}"


def _lift_lines(study: RuleStudy) -> list[str]:
    assert study.positive is not None
    if (top := top_decile(deciles(study.estimate.scores, study.positive))) is None:
        return []
    return [
        f"Lift: {top.cumulative_lift:.1f} (the top {percent(top.depth)} of rows hold "
        f"{percent(top.caught)} of {_named(study.classes[study.positive])}, whose rate in all is "
        f"{fine_percent(study.estimate.scores.class_shares[study.positive])})"
    ]


def decision_lines(study: RuleStudy, start: str = "") -> list[str]:
    """How often the positive class is predicted, and what chose that."""
    k = study.positive
    assert k is not None
    matrix, decision = study.estimate.scores.confusion, study.decision
    said, label = matrix[:, k].sum(), _named(study.classes[k])
    lines = [
        f"{start}{label} is predicted for {fine_percent(said / matrix.sum())} of rows, which "
        f"catches {percent(matrix[k, k] / matrix[k].sum())} of it; "
        f"{percent(matrix[k, k] / said)} of those predictions are right."
        if said
        else f"{start}{label} is predicted for no row."
    ]
    if decision.probability is not None:
        lines.append(f"The cut-off is a chance of {100 * decision.probability:g}%.")
    elif decision.share is not None:
        own = study.training_scores
        lines.append(
            f"The cut-off takes {fine_percent(own.confusion[:, k].sum() / own.total)} of the rows "
            f"of {study.data_name}: at most {100 * decision.share:g}%, and rows with the same "
            "chance stay together."
        )
    elif study.searched and has_cutoffs(study) and not (study.costs or study.reweighted):
        ways = "costs or with_cutoff" if study.in_python else "--cost, --cutoff or --share"
        lines.append(f"That takes a miss to cost no more than a false alarm. If not, use {ways}.")
    return lines


def teacher_lines(study: RuleStudy | ValueStudy) -> list[str]:
    if study.teacher is None:
        return []
    who = "a scorecard fitted to the table" if study.teacher == "own" else _teacher_file(study)
    if study.fidelity is None:
        return [f"Teacher: {who}."]
    fidelity = (
        f"R2 {study.fidelity:.3f} against its predictions, on generated rows"
        if isinstance(study, ValueStudy)
        else f"{percent(study.fidelity)} of generated rows get the same class from both"
    )
    return [f"Teacher: {who}. Fidelity: {fidelity}."]


def _teacher_file(study: Study) -> str:
    return dict(study.settings).get("--teacher", "the given model")


def _baseline_lines(study: RuleStudy | ValueStudy) -> list[str]:
    scores = ", ".join(f"{name} {value}" for name, value in baseline_scores(study).items())
    return [f"{baseline_name(study.estimate)} on the same rows: {scores}"] if scores else []


def baseline_name(estimate: Estimate) -> str:
    return "Ridge regression" if isinstance(estimate.scores, Errors) else "Logistic regression"


def baseline_scores(study: RuleStudy | ValueStudy) -> dict[str, str]:
    """The baseline's leading measures, if it has any."""
    scores: Any = study.estimate.baseline
    if scores is None:
        return {}
    if isinstance(study, ValueStudy):
        r2 = getattr(scores.r2, "value", scores.r2)
        errors = {"RMSE": measure(scores.rmse), "MAE": measure(scores.mae)}
        return errors if r2 is None else {"R2": f"{r2:.3f}", **errors}
    found = {"accuracy": percent(scores.accuracy.value)}
    if study.positive is not None and (roc := scores.roc(study.positive)) is not None:
        found["AUC"] = f"{roc.auc:.3f}"
    if study.costs:
        found["cost per row"] = f"{scores.mean_cost(study.class_costs):.3g}"
    if (k := study.positive) is not None and study.decision.has_cutoff:
        matrix = scores.confusion
        if matrix[k].any():
            caught, said = matrix[k, k] / matrix[k].sum(), matrix[:, k].sum() / matrix.sum()
            found["catches"] = f"{percent(caught)} in {fine_percent(said)} of rows"
    if study.leads_with_ranking:
        found["accuracy"] = found.pop("accuracy")
    return found


def lead_text(lead: Lead) -> str:
    written = percent if lead.measure == "accuracy" else "{:.3f}".format
    return f"{lead.measure} {written(lead.theirs)} against {written(lead.ours)}"


def provenance(study: Study) -> list[str]:
    """Sentences that say which rows the estimate comes from, and how far to trust that."""
    estimate = study.estimate
    rows = count(estimate.scores.n_rows, "row")
    if estimate.source == "training":
        return [
            f"Measured on the {rows} of {study.data_name}, of which none is known to be unseen.",
            "If the model was made from these rows, that flatters it. If not, say unseen=True."
            if study.in_python
            else "If the rules were made from these rows, that flatters them: use --test FILE.",
            *_group_sentences(study),
        ]
    sentences = [
        {
            "test": f"Measured on the {rows} of {study.test_phrase}.",
            "unseen": f"Measured on the {rows} of {study.data_name}, which were given as unseen.",
            "stream": f"Measured on the {rows} of {study.test_name}, by the stream's rules as they "
            "were before that batch.",
            "holdout": f"Estimated on {rows} held out from a second search, on the other rows.",
            "cross-validation": f"Estimated by {estimate.n_folds}-fold cross-validation on {rows}, "
            "each judged by a search that did not see it.",
        }[estimate.source]
    ]
    if estimate.n_not_later is not None:
        sentences.append(
            f"Of them, {estimate.n_not_later:,} are not later in {estimate.time!r} than all of "
            f"{study.data_name}, so this is no test on later rows alone."
            if estimate.n_not_later
            else f"All are later in {estimate.time!r} than {study.data_name}."
        )
    elif estimate.time is not None:
        sentences = [
            f"Estimated on {rows} in {count(estimate.n_folds, 'period')} of {estimate.time!r}: "
            "these later rows were each judged by a search on earlier ones alone."
        ]
    if isinstance(scores := estimate.scores, Errors) and scores.rmse < scores.baseline_rmse:
        r2: Any = getattr(scores.r2, "value", scores.r2)
        if r2 is not None and r2 < 0:
            sentences.append(
                "The model beats the mean of the rows that it learned from. R2 is below zero as it "
                "does not beat the scored rows' own mean."
            )
    sentences += _group_sentences(study)
    if estimate.has_copies:
        sentences.append("Some rows are copies of others, and were held out together with them.")
    if estimate.source not in ("test", "stream") and study.written_in is not None:
        sentences.append(
            f"If {study.written_in} was made from these rows, that flatters the result."
        )
    if study.teacher == "given":
        sentences.append(
            f"Every search had the same teacher. If {_teacher_file(study)} was fitted on these "
            "rows, they are not unseen: give --test rows that it never saw."
            if study.is_flattered
            else f"They are unseen only if {_teacher_file(study)} was not fitted on them."
        )
    return sentences


def _group_sentences(study: Study) -> list[str]:
    estimate = study.estimate
    if (group := estimate.group) is None:
        return []
    sentence = f"Intervals allow for the groups of {group!r}"
    if estimate.source in ("holdout", "cross-validation"):
        return [f"{sentence}, and no search saw a group that it was judged on."]
    if estimate.n_in_seen_groups:
        rows = count(estimate.n_in_seen_groups, "test row")
        return [f"{sentence}. Those of {rows} are in {study.data_name} too, and so not unseen."]
    return [f"{sentence}."]
