"""Model files: versioned JSON that holds only data. docs/model-files.md describes the format."""

import json
import os
import re
from pathlib import Path
from typing import Any

from skswarm import __version__
from skswarm.core.files import StrPath, write_files
from skswarm.io.model_file.migrations import migrate
from skswarm.io.model_file.records import Model, NewerFileError, Positive, read, to_data
from skswarm.io.tables.text import read_at_most
from skswarm.kinds import KINDS, has_kind, kind_of

FORMAT = "scikit-swarm model"
FORMAT_VERSION = 2
MAX_BYTES = 32 * 2**20
# Packed arrays cost little more memory than their text, unlike JSON's lists and objects.
MAX_BYTES_WITH_ARRAYS = 512 * 2**20
MAX_DEPTH = 40
_PACKED = re.compile(rb'"base64": ?"[A-Za-z0-9+/=]*+"')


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
    if stream_state or (has_kind(model) and kind_of(model).holds_rows):
        return True
    parameters = model.get_params(deep=False).values() if hasattr(model, "get_params") else ()
    return any(hasattr(value, "n_features_in_") and holds_rows(value) for value in parameters)


def load(path: StrPath) -> Any:
    """Read a model that ``save`` wrote. No code in the file is run.

    Raises ``ValueError`` for a file that is damaged, foreign, too large or from a newer release.
    """
    return load_stream(path)[0]


def loads(text: str) -> Any:
    """As ``load``, from the text of a model file."""
    return _loads(text.encode(), "The text")[0]


def load_stream(path: StrPath) -> tuple[Any, bool]:
    """The model, and whether the file holds its stream state."""
    return _loads(_read(path), str(path))


def load_for_use(path: StrPath) -> Any:
    """As ``load``, but of a rule learner only its rules, which need no scikit-learn or compiler."""
    return _loads(_read(path), str(path), rules_only=True)[0]


def dumps(model: Any, stream_state: bool = False) -> str:
    """The text of a model's file."""
    header = {"format": FORMAT, "format_version": FORMAT_VERSION, "written_by": __version__}
    document = header | to_data(Model.encode(model))
    if stream_state:
        if (kind := kind_of(model)).stream_codec is None:
            raise ValueError(f"{kind.name} has no partial_fit, and so no stream state to save.")
        document["stream"] = to_data(kind.stream_codec.load().encode(model))
    text = json.dumps(document, indent=1, allow_nan=False) + "\n"
    # A file that will not open is refused now, not later.
    _loads(text.encode(), "The file for this model")
    return text


def _read(path: StrPath) -> bytes:
    with Path(path).open("rb") as handle:
        if os.fstat(handle.fileno()).st_size > MAX_BYTES_WITH_ARRAYS:
            raise _too_large(str(path), MAX_BYTES_WITH_ARRAYS)
        return read_at_most(handle, MAX_BYTES_WITH_ARRAYS + 1)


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


def _loads(text: bytes, name: str, rules_only: bool = False) -> tuple[Any, bool]:
    _check_size(text, name)
    try:
        # msgspec's own parser would take a key twice, and refuse the UTF-16 that editors save.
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
        return _decode(document, rules_only), "stream" in document
    except NewerFileError as error:
        raise ValueError(
            f"{name} is damaged or needs a newer scikit-swarm than {__version__}: {error}."
        ) from None
    except ValueError as error:
        raise ValueError(f"{name} is damaged: {str(error).removesuffix('.')}.") from None


def _decode(document: dict[str, Any], rules_only: bool) -> Any:
    version = read(document.get("format_version"), Positive, "format_version")
    if version > FORMAT_VERSION:
        raise NewerFileError(f"format_version is {version}")
    migrate(document, version)
    model = (record := read(document, Model, "")).decode(rules_only)
    if "stream" in document and not (rules_only and KINDS[record.kind].learns_rules):
        if (codec := KINDS[record.kind].stream_codec) is None:
            raise NewerFileError(f"it holds a stream, which a {record.kind} does not follow")
        read(document["stream"], codec.load(), "stream").restore(model)
    return model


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
