"""The premise of a rule: a box in measure space, and the text that stands for it."""

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np

from revision.errors import RevisionError

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
_COMPARISON = re.compile(
    rf"(?:(?P<left>{_NUMBER})\s*(?P<left_sign>[<>]=?)\s*)?(?P<measure>[a-z_]\w*)"
    rf"(?:\s*(?P<sign>[<>=]=?)\s*(?P<right>{_NUMBER}))?",
    re.IGNORECASE | re.ASCII,
)
_MIRROR = str.maketrans("<>", "><")
_EVERYTHING = (-math.inf, math.inf)
_LARGEST = 1e30


@dataclass(frozen=True)
class Box:
    """The states in which `low < measure <= high` for each entry of `limits`.

    Measures are single-precision numbers, so `>=` and `<` are the same test on the next number down.
    The limits of a count are integers.
    """

    limits: Mapping[str, tuple[float, float]] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return all(
            low < high and not (isinstance(high, int) and high < 0) for low, high in self.limits.values()
        )

    def __and__(self, other: "Box") -> "Box":
        limits = dict(self.limits)
        for measure, (low, high) in other.limits.items():
            own_low, own_high = self.along(measure)
            limits[measure] = (max(low, own_low), min(high, own_high))
        return Box(limits)

    def __sub__(self, other: "Box") -> list["Box"]:
        """Disjoint boxes that cover the part of this one outside the other."""
        if not self & other:
            return [self]
        pieces, rest = [], self
        for measure, (low, high) in other.limits.items():
            pieces += [rest.split(measure, low)[0], rest.split(measure, high)[1]]
            rest &= Box({measure: (low, high)})
        return [piece for piece in pieces if piece]

    def __str__(self) -> str:
        return " and ".join(_write_limits(measure, *self.limits[measure]) for measure in self.limits)

    def holds(self, measures: Mapping[str, np.ndarray]) -> np.ndarray:
        """Whether each of some states is in the box."""
        spans = self.limits.items()
        return np.all([(low < measures[name]) & (measures[name] <= high) for name, (low, high) in spans], 0)

    def along(self, measure: str) -> tuple[float, float]:
        return self.limits.get(measure, _EVERYTHING)

    def counting(self, counts: Collection[str]) -> "Box":
        """The same states, given that these measures are whole numbers from 0 up."""
        limits = dict(self.limits)
        for measure in limits.keys() & counts:
            low, high = (limit if math.isinf(limit) else math.floor(limit) for limit in limits[measure])
            limits[measure] = (-math.inf if low < 0 else low, high)
        return Box({measure: span for measure, span in limits.items() if span != _EVERYTHING})

    def split(self, measure: str, threshold: float) -> tuple["Box", "Box"]:
        """The parts up to and above a threshold."""
        return self & Box({measure: (-math.inf, threshold)}), self & Box({measure: (threshold, math.inf)})


def parse_condition(text: str, counts: Collection[str] = ()) -> Box:
    """Read text such as `density > 0.4 and 2 <= members < 10`."""
    box = Box()
    plain = text.replace("≤", "<=").replace("≥", ">=")
    for clause in re.split(r"\band\b", " ".join(plain.split()), flags=re.IGNORECASE):
        match = _COMPARISON.fullmatch(clause.strip())
        if not match or not (match["left"] or match["right"]):
            raise RevisionError(
                f"cannot read {clause.strip()!r}: write comparisons such as 'a > 0.5' or '1 <= b < 3', with "
                "a decimal point, joined by 'and'; for 'or', write two rules"
            )
        if match["left"]:
            box &= _half_space(match["measure"], match["left_sign"].translate(_MIRROR), match["left"])
        if match["right"]:
            box &= _half_space(match["measure"], match["sign"], match["right"])
    box = box.counting(counts)
    if not box:
        raise RevisionError(f"no state can meet {text!r}")
    if not box.limits:
        raise RevisionError(f"every state meets {text!r}; give the action that weight instead of a rule")
    return box


def _half_space(measure: str, sign: str, number: str) -> Box:
    if abs(float(number)) > _LARGEST:
        raise RevisionError(f"{number} is too large for a measure")
    value = float(np.float32(number))
    below = _step(value, -math.inf)
    spans = {
        ">": (value, math.inf),
        ">=": (below, math.inf),
        "<": (-math.inf, below),
        "<=": (-math.inf, value),
    }
    return Box({measure: spans.get(sign, (below, value))})


def _step(value: float, toward: float) -> float:
    return float(np.nextafter(np.float32(value), np.float32(toward)))


def _spell(limit: float) -> tuple[str, bool]:
    """The shorter of a limit and the next number up, and whether it is the latter."""
    own, following = (
        np.format_float_positional(np.float32(value + 0.0), trim="-")
        for value in (limit, _step(limit, math.inf))
    )
    return (following, True) if len(following) < len(own) else (own, False)


def _write_limits(measure: str, low: float, high: float) -> str:
    if isinstance(high, int) and high == max(low + 1, 0):
        return f"{measure} = {high}"
    (start, inclusive), (end, exclusive) = _spell(low), _spell(high)
    if high == math.inf:
        return f"{measure} {'>=' if inclusive else '>'} {start}"
    if start == end:
        return f"{measure} = {end}"
    upper = f"{measure} {'<' if exclusive else '<='} {end}"
    return upper if low == -math.inf else f"{start} {'<=' if inclusive else '<'} {upper}"
