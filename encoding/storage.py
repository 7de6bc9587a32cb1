"""Encodings as versioned JSON files."""

import os
from pathlib import Path
from typing import Literal

import msgspec

from encoding.codes import Encoding, ListedEncoding, RuleEncoding
from encoding.concepts import Rule
from encoding.errors import EncodingError

FORMAT = "agentgen encoding"
VERSION = 1
MAX_BYTES = 200_000_000
MAX_WEIGHT = 10_000
_KINDS: dict[str, type[Encoding]] = {cls.kind: cls for cls in (ListedEncoding, RuleEncoding)}


class _Header(msgspec.Struct):
    format: str
    version: int


class _Body(msgspec.Struct):
    kind: Literal["explicit", "learned"]
    encoding: msgspec.Raw


def save(encoding: Encoding, path: str | os.PathLike[str]) -> None:
    """Write an encoding to a file."""
    document = {"format": FORMAT, "version": VERSION, "kind": encoding.kind, "encoding": encoding}
    Path(path).write_bytes(msgspec.json.encode(document) + b"\n")


def load(path: str | os.PathLike[str]) -> Encoding:
    """Read an encoding that `save` wrote."""
    try:
        if Path(path).stat().st_size > MAX_BYTES:
            raise EncodingError(f"it is larger than {MAX_BYTES // 10**6} MB")
        text = Path(path).read_text("utf-8-sig")
        header = msgspec.json.decode(text, type=_Header)
        if (header.format, header.version) != (FORMAT, VERSION):
            raise EncodingError(
                f"it is {header.format!r} version {header.version}, not {FORMAT!r} version {VERSION}"
            )
        body = msgspec.json.decode(text, type=_Body)
        encoding = msgspec.json.decode(body.encoding, type=_KINDS[body.kind])
        if not _is_coherent(encoding):
            raise EncodingError("its concepts do not fit its variables")
    except OSError as error:
        raise EncodingError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, msgspec.DecodeError) as error:
        raise EncodingError(f"Cannot load {path} as an encoding: {str(error).rstrip('.')}.") from error
    return encoding


def _is_coherent(encoding: Encoding) -> bool:
    """Whether every index is in range, which compiled code takes on trust."""
    if isinstance(encoding, ListedEncoding):
        sizes = encoding.space.sizes.tolist()
        return (
            bool(encoding.solutions)
            and all(len(solution) == len(sizes) for solution in encoding.solutions)
            and all(
                0 <= level < size
                for row in encoding.solutions
                for level, size in zip(row, sizes, strict=True)
            )
            and all(
                0 <= row < len(encoding.solutions) for concept in encoding.concepts for row in concept.members
            )
            and all(concept.members for concept in encoding.concepts)
        )
    return all(
        _fits(rule, len(encoding.space.conditions))
        for concept in encoding.concepts
        for rule in (concept.rules.everywhere, *concept.rules.by_code.values())
        if rule
    )


def _fits(rule: Rule, conditions: int) -> bool:
    return (
        len(set(rule.conditions)) == len(rule.conditions) == len(rule.weights)
        and all(0 <= condition < conditions for condition in rule.conditions)
        and all(0 < abs(weight) <= MAX_WEIGHT for weight in rule.weights)
        and abs(rule.threshold) <= MAX_WEIGHT * (conditions + 1)
    )
