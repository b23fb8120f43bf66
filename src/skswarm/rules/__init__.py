"""Rule models and their learners."""

from typing import TYPE_CHECKING

from skswarm.core.lazy import lazy_names

if TYPE_CHECKING:
    from skswarm.rules.associations.miner import AssociationRuleMiner
    from skswarm.rules.associations.sequences.miner import SequenceRuleMiner
    from skswarm.rules.collective.classifier import CollectiveClassifier
    from skswarm.rules.model.gross_changes import DriftWarning
    from skswarm.rules.model.rule_list import RuleList
    from skswarm.rules.model.scorecard import Scorecard
    from skswarm.rules.model.value_list import ValueList
    from skswarm.rules.parts.miner import RuleMiner
    from skswarm.rules.published.ant_miner import AntMiner, AntMiner2, AntMiner3
    from skswarm.rules.published.ant_miner_ma import AntMinerMA
    from skswarm.rules.published.ant_miner_plus import AntMinerPlus
    from skswarm.rules.published.ant_miner_reg import AntMinerReg
    from skswarm.rules.published.ant_tree_miner import AntTreeMiner
    from skswarm.rules.published.cant_miner import CAntMiner, CAntMinerPB
    from skswarm.rules.published.chaotic_pso_miner import ChaoticPSOMiner
    from skswarm.rules.published.fuzzy_ant_miner import FuzzyAntMiner
    from skswarm.rules.published.hehrs import HEHRS
    from skswarm.rules.published.pso_aco import PSOACO, PSOACO2
    from skswarm.rules.published.pso_miner import PSOMiner
    from skswarm.rules.published.taco_miner import TACOMiner
    from skswarm.rules.swarm.lists.classifier import SwarmRuleClassifier
    from skswarm.rules.swarm.lists.regressor import SwarmRuleRegressor
    from skswarm.rules.swarm.scorecards.classifier import SwarmScorecardClassifier
    from skswarm.rules.swarm.scorecards.regressor import SwarmScorecardRegressor

__all__ = [
    "HEHRS",
    "PSOACO",
    "PSOACO2",
    "AntMiner",
    "AntMiner2",
    "AntMiner3",
    "AntMinerMA",
    "AntMinerPlus",
    "AntMinerReg",
    "AntTreeMiner",
    "AssociationRuleMiner",
    "CAntMiner",
    "CAntMinerPB",
    "ChaoticPSOMiner",
    "CollectiveClassifier",
    "DriftWarning",
    "FuzzyAntMiner",
    "PSOMiner",
    "RuleList",
    "RuleMiner",
    "Scorecard",
    "SequenceRuleMiner",
    "SwarmRuleClassifier",
    "SwarmRuleRegressor",
    "SwarmScorecardClassifier",
    "SwarmScorecardRegressor",
    "TACOMiner",
    "ValueList",
]

# A program that only applies rules is spared scikit-learn and the compiler.
__getattr__, __dir__ = lazy_names(__name__)
