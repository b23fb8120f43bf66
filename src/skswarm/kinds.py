"""Every kind of model, registered once: its class, its file, and how the commands treat it.

The table only names what it refers to, so reading it imports nothing and ``--help`` is instant.
It is the one module that may name any package.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pkgutil import resolve_name
from typing import Any


class Lazy(str):
    """An object's place in this package, as ``module:name``. It is imported when it is used."""

    def load(self) -> Any:
        return resolve_name(f"skswarm.{self}")

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.load()(*args, **kwargs)


@dataclass(frozen=True)
class Kind:
    """A class of model. A model file calls it by its class's name."""

    noun: str  # for messages, as in "model.json holds a map"
    codec: Lazy  # the record that its file holds
    cls: Lazy = field(default=Lazy())
    stream_codec: Lazy | None = None
    # Its file holds training rows, or centres, counts or categories that may each be of one row.
    holds_rows: bool = False
    # Of a rule model: its conditions, consequents and policy, as a file names them.
    tags: tuple[str, ...] = ()
    # Of a learner: it is shown, predicted with and reported as its `rules_` are.
    learns_rules: bool = False
    formats: Mapping[str, Lazy | str] = field(default_factory=dict)  # a function, or a method
    predictions: Lazy | None = None  # makes the table that `skswarm predict` writes
    page: Lazy | None = None  # makes the HTML report
    page_of_rows: Lazy | None = None  # makes it for `write_report`, from the model, X, y and a name
    takes_links: bool = False  # whether its predictions need the whole table, and --links
    command: str | None = None  # that learns it
    method: str | None = None  # its name for --method

    @property
    def name(self) -> str:
        return self.cls.partition(":")[2]

    def show(self, model: Any, form: str) -> str:
        writer = self.formats[form]
        return writer(model) if isinstance(writer, Lazy) else getattr(model, writer)()

    def report(self, *args: Any, **kwargs: Any) -> str:
        if self.page is None:
            raise TypeError(f"A {self.name} has no report.")
        return self.page(*args, **kwargs)


_RULES_PAGE = Lazy("report.validation.judging:rules_page")


def _codec(place: str) -> Lazy:
    return Lazy(f"io.model_file.codecs.{place}")


def _like(family: Kind, cls: str, method: str | None = None, **own: Any) -> Kind:
    return replace(family, cls=Lazy(cls), method=method, **own)


def _rule_model(cls: str, tags: str, codec: str) -> Kind:
    return Kind(
        "rules",
        _codec(codec),
        Lazy(f"rules.model.{cls}"),
        tags=tuple(tags.split()),
        formats={"text": "__str__", "sql": "to_sql", "python": "to_python", "pmml": "to_pmml"},
        predictions=Lazy("cli.predict.rules:rule_predictions"),
        page=Lazy("report.rules.page:rule_page"),
        page_of_rows=_RULES_PAGE,
    )


def _scorecard(cls: str, consequents: str) -> Kind:
    kind = _rule_model(f"scorecard:{cls}", f"crisp {consequents} sum", f"scorecards:{cls}Record")
    return replace(kind, predictions=Lazy("cli.predict.scorecards:scorecard_predictions"))


_LEARNER = Kind(
    "rules",
    _codec("rule_learners:RuleLearner"),
    learns_rules=True,
    page_of_rows=_RULES_PAGE,
    command="rules",
)
_MAP = Kind(
    "a map",
    _codec("maps:Map"),
    holds_rows=True,
    formats={"text": Lazy("report.maps.text:map_text")},
    predictions=Lazy("cli.predict.maps:map_predictions"),
    page=Lazy("report.maps.page:map_page"),
    page_of_rows=Lazy("report.maps.of_rows:page_of_rows"),
    command="map",
)
_NETWORK = Kind(
    "a network",
    _codec("networks:NetworkLearner"),
    holds_rows=True,
    formats={"text": Lazy("report.networks.text:network_text"), "bif": "to_bif", "dot": "to_dot"},
    predictions=Lazy("cli.predict.networks:network_predictions"),
    page=Lazy("report.networks.page:network_page"),
    page_of_rows=Lazy("report.networks.page:page_of_rows"),
    command="network",
)
_ASSOCIATIONS = Kind(
    "association rules",
    _codec("associations:Associations"),
    formats={"text": "__str__"},
    page=Lazy("report.associations.page:association_page"),
    page_of_rows=Lazy("report.associations.page:page_of_rows"),
)
_SEQUENCES = Kind(
    "sequence rules",
    _codec("sequences:Sequences"),
    formats={"text": "__str__"},
    page=Lazy("report.associations.sequences:sequence_page"),
    page_of_rows=Lazy("report.associations.sequences:page_of_rows"),
)
_VECTORS = Kind(
    "a model of vectors",
    _codec("vectors:VectorModel"),
    holds_rows=True,
    predictions=Lazy("cli.predict.vectors:vector_predictions"),
)
_CLUSTERER = replace(_VECTORS, page_of_rows=Lazy("report.vectors.page:clusterer_of_rows"))
_CLASSIFIER = replace(
    _VECTORS,
    page=Lazy("report.vectors.page:classifier_page"),
    page_of_rows=Lazy("report.vectors.page:classifier_of_rows"),
)

# A command's first method is its default.
_TABLE = (
    _rule_model("rule_list:RuleList", "crisp class first_match", "rules:ClassRulesRecord"),
    _rule_model("rule_set:RuleSet", "crisp class most_confident", "rules:RuleSetRecord"),
    _rule_model("rule_tree:RuleTree", "crisp class tree", "rules:ClassRulesRecord"),
    _rule_model("value_list:ValueList", "crisp value first_match", "rules:ValueRulesRecord"),
    _rule_model("fuzzy_rule_set:FuzzyRuleSet", "fuzzy class best_match", "fuzzy_rules:FuzzyRules"),
    _rule_model(
        "hierarchical_rules:HierarchicalRules",
        "rule_sets hierarchical_class weighted_vote",
        "hierarchical_rules:Hierarchy",
    ),
    _scorecard("ClassScorecard", "class_points"),
    _scorecard("ValueScorecard", "value_points"),
    _like(
        _LEARNER,
        "rules:SwarmRuleClassifier",
        "swarm",
        stream_codec=_codec("rule_streams:RuleStream"),
    ),
    _like(_LEARNER, "rules:AntMiner", "ant-miner"),
    _like(_LEARNER, "rules:AntMiner2", "ant-miner2"),
    _like(_LEARNER, "rules:AntMiner3", "ant-miner3"),
    _like(_LEARNER, "rules:AntMinerPlus", "ant-miner-plus"),
    _like(_LEARNER, "rules:CAntMiner", "cant-miner"),
    _like(_LEARNER, "rules:CAntMinerPB", "cant-miner-pb"),
    _like(_LEARNER, "rules:AntMinerMA", "ant-miner-ma"),
    _like(_LEARNER, "rules:AntTreeMiner", "ant-tree-miner"),
    _like(_LEARNER, "rules:FuzzyAntMiner", "fuzzy-ant-miner"),
    _like(_LEARNER, "rules:TACOMiner", "taco-miner"),
    _like(_LEARNER, "rules:PSOMiner", "pso-miner"),
    _like(_LEARNER, "rules:PSOACO", "pso-aco"),
    _like(_LEARNER, "rules:PSOACO2", "pso-aco2"),
    _like(_LEARNER, "rules:ChaoticPSOMiner", "chaotic-pso-miner"),
    _like(_LEARNER, "rules:HEHRS", "hehrs"),
    _like(_LEARNER, "rules:RuleMiner", "rule-miner"),
    _like(_LEARNER, "rules:SwarmRuleRegressor", "swarm-regressor"),
    _like(_LEARNER, "rules:AntMinerReg", "ant-miner-reg"),
    _like(_LEARNER, "rules:SwarmScorecardClassifier", "swarm", command="scorecard"),
    _like(_LEARNER, "rules:SwarmScorecardRegressor", "swarm-regressor", command="scorecard"),
    Kind(
        "rules for linked rows",
        _codec("collective:Collective"),
        Lazy("rules:CollectiveClassifier"),
        formats={"text": Lazy("report.rules.links:collective_text")},
        predictions=Lazy("cli.predict.collective:collective_predictions"),
        page_of_rows=Lazy("report.validation.collective:page_of_rows"),
        takes_links=True,
    ),
    _like(_ASSOCIATIONS, "rules.associations.model:AssociationRules"),
    _like(
        _ASSOCIATIONS,
        "rules:AssociationRuleMiner",
        codec=_codec("associations:Miner"),
        learns_rules=True,
    ),
    _like(_SEQUENCES, "rules.associations.sequences.model:SequenceRules"),
    _like(
        _SEQUENCES, "rules:SequenceRuleMiner", codec=_codec("sequences:Miner"), learns_rules=True
    ),
    _like(_MAP, "maps:SwarmMap", "swarm", stream_codec=_codec("map_streams:MapStream")),
    _like(_MAP, "maps:LumerFaieta", "lumer-faieta"),
    _like(_MAP, "maps:EmergentACC", "emergent-acc", stream_codec=_codec("map_streams:MapStream")),
    _like(_MAP, "maps:ATTA", "atta"),
    _like(_MAP, "maps:A4C", "a4c"),
    _like(_MAP, "maps:PreyModel", "prey"),
    _like(_MAP, "maps:ESOM", "esom"),
    _like(_MAP, "maps:UStarC", "ustarc"),
    _like(_NETWORK, "bayes:ACOB", "acob"),
    _like(_NETWORK, "bayes:ACOE", "acoe"),
    _like(_CLUSTERER, "cluster:PSOClustering"),
    _like(_CLUSTERER, "cluster:PSOVW"),
    _like(_CLUSTERER, "cluster:ACODF"),
    _like(_CLUSTERER, "cluster:FuzzyAnts"),
    _like(_CLASSIFIER, "models:PSOCentroidClassifier"),
    _like(_CLASSIFIER, "models:SwarmMLPClassifier"),
    _like(_CLASSIFIER, "models:PSOSVC"),
    _like(_CLASSIFIER, "models:ProximalSVC"),
    _like(
        _VECTORS,
        "models:SwarmFeatureSelector",
        holds_rows=False,
        page_of_rows=Lazy("report.vectors.page:selector_of_rows"),
    ),
)
KINDS = {kind.name: kind for kind in _TABLE}


def has_kind(model: Any) -> bool:
    """A subclass has none, though it may bear the same name."""
    kind = KINDS.get(type(model).__name__)
    return kind is not None and kind.cls.load() is type(model)


def kind_of(model: Any) -> Kind:
    return KINDS[type(model).__name__]


def nearest_kind(model: Any) -> Kind:
    """As ``kind_of``, also for a subclass, and for a user's own learner of rules."""
    for cls in (*type(model).__mro__, type(getattr(model, "rules_", None))):
        if (kind := KINDS.get(cls.__name__)) is not None and kind.cls.load() is cls:
            return kind
    raise TypeError(
        f"A {type(model).__name__} is no model of scikit-swarm. Of a pipeline or a search, give "
        "the fitted model that it holds."
    )


def methods(command: str) -> dict[str, Kind]:
    """The kinds that a command learns, by their names for --method."""
    return {kind.method: kind for kind in _TABLE if kind.command == command and kind.method}
