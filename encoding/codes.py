"""Encodings: ordered lists of concepts that turn solutions into codes and back (section 2.1)."""

from abc import ABC, abstractmethod
from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr

from encoding.concepts import Concept, as_text
from encoding.errors import EmptyCodeError, EncodingError
from encoding.inversion import Demands, Inverter
from encoding.space import Space
from encoding.words import describe_members, describe_rules


@dataclass(frozen=True, kw_only=True)
class Encoding(ABC):
    """The concepts found for a domain, most telling first. Bit i of a code is membership of concept i."""

    kind: ClassVar[str]
    space: Space
    concepts: tuple[Concept, ...] = ()
    rejected: Concept | None = None  # The concept that failed to beat chance, if that ended the extraction.
    focused: bool = False  # Whether later concepts were sought only inside the consistently good ones.
    functions: tuple[str, ...] = ()
    constant: tuple[str, ...] = ()  # Functions that were left out for having no good half.
    evaluations: int = 0  # Fitness values that the extraction used.

    def __len__(self) -> int:
        return len(self.concepts)

    def encode(self, solutions: ArrayLike) -> np.ndarray:
        """A row of bits for each solution, given as a row of values."""
        return self.codes(self.space.levels(solutions, exact=isinstance(self, ListedEncoding)))

    def decode(self, code: str | ArrayLike, count: int = 1, *, seed: int | None = None) -> np.ndarray:
        """Draw solutions whose code is, or begins with, `code`. Raises EmptyCodeError if there is none."""
        text = code if isinstance(code, str) else "".join(map(str, np.ravel(code) * 1))
        if set(text) - {"0", "1"} or len(text) > len(self):
            raise EncodingError(f"A code is at most {len(self)} digits, each 0 or 1, not {text!r}.")
        levels = self._draw(text, count, np.random.default_rng(seed))
        if levels is None:
            raise EmptyCodeError(f"Code {text} is empty: no solution has it.")
        return self.space.values(levels)

    def promising(self, count: int = 1, *, seed: int | None = None) -> np.ndarray:
        """Draw solutions that are in every consistently good concept, as far as any is (section 5)."""
        rng = np.random.default_rng(seed)
        return self.space.values(self.nearest(self.promising_codes(count, rng), rng))

    def promising_codes(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return (rng.random((count, len(self))) < 0.5) | self._consistently_good

    def in_focus(self, codes: np.ndarray) -> np.ndarray:
        """Whether further concepts are to be sought among solutions with these codes."""
        return np.asarray(codes[:, self._consistently_good & self.focused].all(axis=1))

    @property
    def _consistently_good(self) -> np.ndarray:
        return np.array([concept.consistently_good for concept in self.concepts], bool)

    def independence(self) -> float:
        """The entropy of the code over the sum of its bits' entropies: 1 only if they are independent."""
        joint, codes = self._code_entropy()
        separate = _entropy(codes.mean(axis=0)).sum()
        return float(min(joint / separate, 1.0)) if separate else 1.0

    def summary(self) -> dict[str, Any]:
        """The concepts and how they were found, as plain data."""

        def evidence(concept: Concept) -> dict[str, float]:
            return {"gain": concept.gain, "random_gain": concept.random_gain}

        return {
            "concepts": [
                {**evidence(concept), "agreement": concept.agreement, "description": words}
                for concept, words in zip(self.concepts, self.describe(), strict=True)
            ],
            "rejected": self.rejected and evidence(self.rejected),
            "kind": self.kind,
            "independence": self.independence(),
            "functions": len(self.functions),
            "constant": list(self.constant),
            "evaluations": self.evaluations,
        }

    @abstractmethod
    def describe(self) -> list[str]:
        """Each concept in words."""

    @abstractmethod
    def codes(self, levels: np.ndarray) -> np.ndarray:
        """`encode`, from levels."""

    @abstractmethod
    def nearest(self, codes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The levels of one solution for each code, overruling any bit that leads to an empty subspace."""

    @abstractmethod
    def _draw(self, code: str, count: int, rng: np.random.Generator) -> np.ndarray | None:
        """The levels of solutions whose code begins so, or None."""

    @abstractmethod
    def _code_entropy(self) -> tuple[float, np.ndarray]:
        """The entropy of the code of a uniformly random solution, and the codes of such solutions."""


@dataclass(frozen=True, kw_only=True)
class ListedEncoding(Encoding):
    """Explicit concepts over a list of solutions."""

    kind = "explicit"
    solutions: tuple[tuple[int, ...], ...]  # Levels.

    def describe(self) -> list[str]:
        levels = np.array(self.solutions)
        return [describe_members(self.space, levels, self._codes[:, : bit + 1]) for bit in range(len(self))]

    def codes(self, levels: np.ndarray) -> np.ndarray:
        rows = np.array([self._rows.get(tuple(solution), -1) for solution in levels.tolist()], int)
        if (rows < 0).any():
            stranger = self.space.values(levels[rows < 0][0]).tolist()
            raise EncodingError(
                f"Solution {stranger} is not in the list of this explicit encoding. "
                "Schemata and linear concepts can encode any solution."
            )
        return self._codes[rows]

    def nearest(self, codes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        drawn = []
        for code in as_text(codes):
            reached = ""
            for bit in code:
                reached += bit if self._span(reached + bit) else "10"[int(bit)]
            span = self._span(reached)
            drawn.append(rng.integers(span.start, span.stop))
        return self._by_code[1][drawn]

    def _draw(self, code: str, count: int, rng: np.random.Generator) -> np.ndarray | None:
        span = self._span(code)
        return self._by_code[1][rng.integers(span.start, span.stop, count)] if span else None

    def _code_entropy(self) -> tuple[float, np.ndarray]:
        _, counts = np.unique(as_text(self._codes), return_counts=True)
        return entr(counts / counts.sum()).sum(), self._codes

    def _span(self, code: str) -> range:
        texts = self._by_code[0]
        return range(bisect_left(texts, code), bisect_left(texts, code + "2"))

    @cached_property
    def _codes(self) -> np.ndarray:
        codes = np.zeros((len(self.solutions), len(self)), bool)
        for bit, concept in enumerate(self.concepts):
            codes[list(concept.members), bit] = True
        return codes

    @cached_property
    def _rows(self) -> dict[tuple[int, ...], int]:
        return {solution: row for row, solution in enumerate(self.solutions)}

    @cached_property
    def _by_code(self) -> tuple[list[str], np.ndarray]:
        """The codes in order, and the solution of each."""
        texts = as_text(self._codes)
        order = np.argsort(texts, kind="stable")
        return texts[order].tolist(), np.array(self.solutions, np.int32)[order]


@dataclass(frozen=True, kw_only=True)
class RuleEncoding(Encoding):
    """Learned concepts, which cover the whole space."""

    kind = "learned"

    def describe(self) -> list[str]:
        return [describe_rules(self.space, concept.rules) for concept in self.concepts]

    def codes(self, levels: np.ndarray) -> np.ndarray:
        features = self.space.features(levels)
        codes = np.zeros((len(levels), len(self)), bool)
        for bit, concept in enumerate(self.concepts):
            codes[:, bit] = concept.rules.holds(features, as_text(codes[:, :bit]))
        return codes

    def nearest(self, codes: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        drawn = self.space.draw(len(codes), rng)
        for row, wanted in enumerate(as_text(codes).tolist()):
            cells = self._inverter.cells(drawn[row])
            while True:
                demands, bits, code = self._demands(wanted)
                met = self._inverter.search(demands, cells, rng)
                if met == len(bits):
                    break
                bit = bits[met]
                wanted = code[:bit] + "10"[int(code[bit])] + wanted[bit + 1 :]
            drawn[row] = self._inverter.walk(demands, cells, 1, rng)
        return drawn

    def siblings(self, levels: np.ndarray, count: int, rng: np.random.Generator, bits: int) -> np.ndarray:
        """For each solution, `count` draws from those that share the first `bits` of its code."""
        codes = as_text(self.codes(levels)[:, :bits]).tolist()
        return np.concatenate(
            [
                self._inverter.walk(self._demands(code)[0], self._inverter.cells(solution), count, rng)
                for code, solution in zip(codes, levels, strict=True)
            ]
        )

    def _draw(self, code: str, count: int, rng: np.random.Generator) -> np.ndarray | None:
        demands, bits, possible = self._demands(code)
        if possible != code:
            return None
        # A walk cannot cross between the islands of a subspace, so each draw starts afresh if it can.
        drawn, proven = self.space.draw(count, rng), None
        for row in range(count):
            cells = self._inverter.cells(drawn[row])
            if self._inverter.search(demands, cells, rng) < len(bits):
                proven = self._inverter.solve(demands) if proven is None else proven
                if proven is None:
                    return None
                cells = proven
            drawn[row] = self._inverter.walk(demands, cells, 1, rng)
        return drawn

    def _demands(self, wanted: str) -> tuple[Demands, list[int], str]:
        """What a code demands, the bit of each demand, and the code with 0 wherever no rule splits."""
        code, rules, bits = "", [], []
        for bit, (concept, digit) in enumerate(zip(self.concepts, wanted, strict=False)):
            rule = concept.rules.rule_for(code)
            code += digit if rule else "0"
            if rule:
                rules.append(rule)
                bits.append(bit)
        return self._inverter.demands(rules, [code[bit] == "1" for bit in bits]), bits, code

    def _code_entropy(self) -> tuple[float, np.ndarray]:
        """By the chain rule, since no sample could hold every long code."""
        rng = np.random.default_rng(0)
        subspaces, draws = 32, 48
        joint = 0.0
        for bit in range(len(self)):
            siblings = self.siblings(self.space.draw(subspaces, rng), draws, rng, bit)
            shares = self.codes(siblings)[:, bit].reshape(subspaces, draws).mean(axis=1)
            # Miller and Madow's correction for the entropy that a small sample hides.
            joint += (_entropy(shares) + (shares % 1 > 0) / (2 * draws)).mean()
        return joint, self.codes(self.space.draw(4096, rng))

    @cached_property
    def _inverter(self) -> Inverter:
        return Inverter(self.space)


def _entropy(shares: np.ndarray) -> np.ndarray:
    return entr(shares) + entr(1 - shares)
