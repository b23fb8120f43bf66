"""Model files: versioned JSON that holds only data. docs/model-files.md describes the format."""

import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NamedTuple

from skswarm import __version__
from skswarm.core.files import StrPath, write_files
from skswarm.io.model_file.fields import Field, NewerFileError
from skswarm.io.model_file.migrations import migrate
from skswarm.io.tables.text import read_at_most

FORMAT = "scikit-swarm model"
FORMAT_VERSION = 2
MAX_BYTES = 32 * 2**20
# Packed arrays cost little more memory than their text, unlike JSON's lists and objects.
MAX_BYTES_WITH_ARRAYS = 512 * 2**20
MAX_DEPTH = 40
_PACKED = re.compile(rb'"base64": ?"[A-Za-z0-9+/=]*+"')
_RULE_LEARNERS = (
    *("SwarmRuleClassifier", "RuleMiner", "AntMiner", "AntMiner2", "AntMiner3", "AntMinerPlus"),
    *("CAntMiner", "CAntMinerPB", "AntMinerMA", "AntTreeMiner", "FuzzyAntMiner", "TACOMiner"),
    *("PSOMiner", "PSOACO", "PSOACO2", "ChaoticPSOMiner", "HEHRS"),
    *("SwarmRuleRegressor", "AntMinerReg"),
)
_MAPS = ("SwarmMap", "LumerFaieta", "EmergentACC", "ATTA", "A4C", "PreyModel", "ESOM", "UStarC")
_CLUSTERERS = ("PSOClustering", "PSOVW", "ACODF", "FuzzyAnts")
_MODELS = ("PSOCentroidClassifier", "SwarmMLPClassifier", "PSOSVC", "ProximalSVC")
_NETWORKS = ("ACOB", "ACOE")
_HOLDING_ROWS = (*_MAPS, *_CLUSTERERS, *_MODELS, *_NETWORKS)
_CODECS = "skswarm.io.model_file.codecs"
_RULE_MODEL = f"{_CODECS}.rule_models:RULE_MODEL"
_VECTOR_MODEL = f"{_CODECS}.vector_models:VECTOR_MODEL"


class Codec(NamedTuple):
    """How a kind of model becomes plain data, and how that data and a class become a model."""

    encode: Callable[[Any], dict[str, Any]]
    decode: Callable[[Any, Field], Any]


class StreamCodec(NamedTuple):
    """How a model's stream state becomes plain data, and is put back into the loaded model."""

    encode: Callable[[Any], dict[str, Any]]
    restore: Callable[[Any, Field], None]


# A kind is its class's name. A file only picks an entry: nothing that it says is imported.
KINDS = {
    "RuleList": ("skswarm.rules.model.rule_list", _RULE_MODEL),
    "RuleSet": ("skswarm.rules.model.rule_set", _RULE_MODEL),
    "RuleTree": ("skswarm.rules.model.rule_tree", _RULE_MODEL),
    "ValueList": ("skswarm.rules.model.value_list", _RULE_MODEL),
    "FuzzyRuleSet": ("skswarm.rules.model.fuzzy.rule_set", _RULE_MODEL),
    "HierarchicalRules": ("skswarm.rules.model.hierarchy.rule_model", _RULE_MODEL),
    **dict.fromkeys(_RULE_LEARNERS, ("skswarm.rules", f"{_CODECS}.rule_models:RULE_LEARNER")),
    **dict.fromkeys(_MAPS, ("skswarm.maps", f"{_CODECS}.map_models:MAP")),
    **dict.fromkeys(_CLUSTERERS, ("skswarm.cluster", _VECTOR_MODEL)),
    **dict.fromkeys((*_MODELS, "SwarmFeatureSelector"), ("skswarm.models", _VECTOR_MODEL)),
    **dict.fromkeys(_NETWORKS, ("skswarm.bayes", f"{_CODECS}.network_models:NETWORK")),
    "AssociationRules": ("skswarm.rules.associations.model", f"{_CODECS}.association_models:RULES"),
    "AssociationRuleMiner": ("skswarm.rules", f"{_CODECS}.association_models:MINER"),
}
STREAMS = {
    "SwarmRuleClassifier": f"{_CODECS}.rule_streams:RULE_STREAM",
    **dict.fromkeys(("SwarmMap", "EmergentACC"), f"{_CODECS}.map_streams:MAP_STREAM"),
}


def save(model: Any, path: StrPath, *, stream_state: bool = False) -> None:
    """Write a fitted estimator or a rule model as JSON. The file appears whole or not at all.

    With ``stream_state``, the file also holds the pheromone and the remembered rows, so that
    ``partial_fit`` goes on after ``load`` as if it had never stopped. A file that holds rows
    can be read by its owner alone.
    """
    text = dumps(model, stream_state)
    write_files({path: text}, private=[path] if holds_rows(model, stream_state) else [])


def holds_rows(model: Any, stream_state: bool = False) -> bool:
    """Whether a model's file holds training rows, or centres, counts or categories that may each
    be of one row."""
    if stream_state or type(model).__name__ in _HOLDING_ROWS:
        return True
    parameters = model.get_params(deep=False).values() if hasattr(model, "get_params") else ()
    return any(hasattr(value, "n_features_in_") and holds_rows(value) for value in parameters)


def load(path: StrPath) -> Any:
    """Read a model that ``save`` wrote. No code in the file is run.

    Raises ``ValueError`` for a file that is damaged, foreign, too large or from a newer release.
    """
    return load_stream(path)[0]


def load_stream(path: StrPath) -> tuple[Any, bool]:
    """The model, and whether the file holds its stream state."""
    with Path(path).open("rb") as handle:
        if os.fstat(handle.fileno()).st_size > MAX_BYTES_WITH_ARRAYS:
            raise _too_large(str(path), MAX_BYTES_WITH_ARRAYS)
        return _loads(read_at_most(handle, MAX_BYTES_WITH_ARRAYS + 1), str(path))


def dumps(model: Any, stream_state: bool = False) -> str:
    """The text of a model's file."""
    header = {"format": FORMAT, "format_version": FORMAT_VERSION, "written_by": __version__}
    document = header | encode_model(model)
    if stream_state:
        if (kind := document["kind"]) not in STREAMS:
            raise ValueError(f"{kind} has no partial_fit, and so no stream state to save.")
        document["stream"] = resolve_name(STREAMS[kind]).encode(model)
    text = json.dumps(document, indent=1, allow_nan=False) + "\n"
    # A file that will not open is refused now, not later.
    _loads(text.encode(), "The file for this model")
    return text


def encode_model(model: Any) -> dict[str, Any]:
    if not has_kind(model):
        raise TypeError(
            "A model file can hold scikit-swarm's own estimators and rules, "
            f"but not {type(model).__name__!r}. Use pickle for a pipeline or a subclass."
        )
    kind = type(model).__name__
    return {"kind": kind, "model": resolve_name(KINDS[kind][1]).encode(model)}


def decode_model(data: Field) -> Any:
    cls = class_of(data["kind"])
    return resolve_name(KINDS[cls.__name__][1]).decode(cls, data["model"])


def class_of(kind: Field) -> type:
    name = kind.tag(*KINDS)
    return resolve_name(f"{KINDS[name][0]}:{name}")


def has_kind(model: Any) -> bool:
    kind = type(model).__name__
    return kind in KINDS and resolve_name(f"{KINDS[kind][0]}:{kind}") is type(model)


def _check_size(text: bytes, name: str) -> None:
    if len(text) > MAX_BYTES_WITH_ARRAYS:
        raise _too_large(name, MAX_BYTES_WITH_ARRAYS)
    packed = _PACKED.finditer(text) if len(text) > MAX_BYTES else ()
    if len(text) - sum(match.end() - match.start() for match in packed) > MAX_BYTES:
        raise _too_large(name, MAX_BYTES)


def _too_large(name: str, limit: int) -> ValueError:
    arrays = "with" if limit == MAX_BYTES_WITH_ARRAYS else "without"
    return ValueError(
        f"{name} is larger than {limit >> 20} MiB, the limit for a model file {arrays} its arrays."
    )


def _loads(text: bytes, name: str) -> tuple[Any, bool]:
    _check_size(text, name)
    try:
        document = json.loads(text, parse_constant=_refuse_constant, object_pairs_hook=_object)
        too_deep = _is_too_deep(document)
    except RecursionError:
        too_deep = True
    except ValueError as error:
        raise ValueError(
            f"{name} is damaged, or is not a scikit-swarm model file. It is not valid JSON: {error}"
        ) from None
    if too_deep:
        raise ValueError(f"{name} nests more than {MAX_DEPTH} deep, the limit for a model file.")
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f"{name} is not a scikit-swarm model file.")
    try:
        data = Field(document)
        if (version := data["format_version"].integer(least=1)) > FORMAT_VERSION:
            raise NewerFileError(f"format_version is {version}")
        migrate(document, version)
        model = decode_model(data)
        if "stream" in document:
            resolve_name(STREAMS[data["kind"].tag(*STREAMS)]).restore(model, data["stream"])
        return model, "stream" in document
    except NewerFileError as error:
        raise ValueError(
            f"{name} is damaged or needs a newer scikit-swarm than {__version__}: {error}."
        ) from None
    except ValueError as error:
        raise ValueError(f"{name} is damaged: {str(error).removesuffix('.')}.") from None


def _refuse_constant(word: str) -> None:
    raise ValueError(f"it holds {word}")


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(members := dict(pairs)) < len(pairs):
        raise ValueError("an object holds a key twice")
    return members


def _is_too_deep(document: Any) -> bool:
    level = [document]
    for _ in range(MAX_DEPTH + 1):
        containers = [item for item in level if isinstance(item, list | dict)]
        level = [c for item in containers for c in (item.values() if type(item) is dict else item)]
    return bool(containers)
