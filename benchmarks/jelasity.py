"""Redo section 4 of Jelasity (2000) beside the paper's figures, then measure the payoff and the speed.

python benchmarks/jelasity.py [gains] [structure] [coefficient] [payoff] [focus] [speed]
"""

import argparse
import resource
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import TypeVar

import numpy as np
from scipy.special import entr

from encoding import Domain, NaturalEncoding, evolve, extract, make_domain, race
from encoding.climbing import hill_climb, spectral_climb
from encoding.domains import counting_coefficients, linear_domain
from encoding.gain import Halves

T = TypeVar("T")

RUNS = 10
EVALUATIONS = 10_000
PAPER = {"random": "about 0.01", "hamming": "0.048", "counting": "0.39", "orderable": "not given"}
PAPER_ONE_BIT = {"hamming": "0.046"}


def print_table(title: str, header: list[str], rows: Iterable[list[object]]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def timed(work: Callable[..., T], *arguments: object, **options: object) -> tuple[T, float]:
    start = time.process_time()
    return work(*arguments, **options), time.process_time() - start


def whole_space(domain: Domain) -> tuple[np.ndarray, Halves]:
    bits = domain.space.listed()
    return bits, Halves.of(domain.evaluate(bits).fitness)


def gains() -> None:
    def row(name: str) -> list[object]:
        found = []
        for seed in range(RUNS):
            bits, halves = whole_space(make_domain(name, seed=seed))
            rng = np.random.default_rng(seed)
            searched = np.column_stack([hill_climb(halves, rng, EVALUATIONS), spectral_climb(halves, rng)])
            found.append([*halves.gain(searched), halves.gain(bits == 1).max()])
        climber, spectral, one_bit = (
            f"{run.mean():.4f} ± {run.std(ddof=1):.4f}" for run in np.transpose(found)
        )
        return [name, PAPER[name], climber, spectral, PAPER_ONE_BIT.get(name, ""), one_bit]

    print_table(
        f"Gain of the first concept in nats: 8 bits, 100 functions, mean and deviation of {RUNS} domains",
        ["Domain", "Paper", "Hill climber", "Spectral search", "Paper, one bit", "Best one-bit schema"],
        map(row, PAPER),
    )


def structure() -> None:
    def gives_schemata(seed: int) -> bool:
        domain = make_domain("orderable", seed=seed)
        bits = domain.space.listed()
        codes = extract(domain, seed=seed).encode(bits)
        return codes.shape[1] == 7 and not np.ptp(codes ^ bits[:, :0:-1], axis=0).any()

    def keeps_counts(seed: int) -> bool:
        domain = make_domain("counting", seed=seed)
        bits = domain.space.listed()
        codes = extract(domain, max_concepts=2, seed=seed).encode(bits)
        return codes.shape[1] == 2 and len(np.unique(np.column_stack([bits.sum(axis=1), codes]), axis=0)) == 9

    def finds_nothing(seed: int) -> bool:
        return not extract(make_domain("random", seed=seed), seed=seed).concepts

    claims = [
        ("Orderable: the one-bit schemata but the last, in order of dominance", gives_schemata, RUNS),
        ("Counting: the first two concepts split no class of equal bit count", keeps_counts, RUNS),
        ("Random: no concept", finds_nothing, 10 * RUNS),
    ]
    rows = ([claim, f"{sum(map(holds, range(runs)))} of {runs}"] for claim, holds, runs in claims)
    print_table("Structure of the encodings", ["Claim", "Domains"], rows)


def coefficient() -> None:
    """Section 4.2: among solutions with equally many ones, which bit does the best concept follow?"""
    domains = 20 * RUNS

    def row(offset: float) -> list[object]:
        found = []
        for seed in range(domains):
            rng = np.random.default_rng(seed)
            coefficients = counting_coefficients(100, 8, rng)
            coefficients[:, seed % 8] -= offset * np.sign(coefficients[:, 0])
            domain = linear_domain(coefficients)
            bits = domain.space.listed()
            bits = bits[bits.sum(axis=1) == 4]
            halves = Halves.of(domain.evaluate(bits).fitness)
            concept = hill_climb(halves, rng, EVALUATIONS)
            likeness = 0.5 + np.abs((bits == concept[:, None]).mean(axis=0) - 0.5)
            sizes = np.abs(coefficients)
            spread = ((sizes - sizes.mean(axis=1, keepdims=True)) ** 2).mean(axis=0)
            bit = likeness.argmax()
            gain = halves.gain(concept[:, None]).item()
            found.append([gain, likeness[bit], bit == sizes.mean(axis=0).argmin(), bit == spread.argmax()])
        gain, *shares = np.mean(found, axis=0)
        label = f"one bit's lowered by {offset:g}" if offset else "as in the paper"
        return [label, f"{gain:.3f}", *(f"{share:.0%}" for share in shares)]

    print_table(
        f"The best concept among solutions with four ones, in {domains} counting domains (a guess: 12.5%)",
        [
            "Coefficients",
            "Gain",
            "Like one bit",
            "It is the smallest on average",
            "It strays most from the rest",
        ],
        map(row, (0, 5)),
    )


def payoff() -> None:
    def row(name: str, bits: int, relabelled: bool, tested: int) -> list[object]:
        domain = make_domain(name, bits=bits, functions=200)
        seen, unseen = (domain.relabelled() if relabelled else domain).halved()
        found, seconds = timed(extract, seen)
        standings = race(unseen.only(list(unseen.functions)[:tested]), found)
        medians = [
            f"{entry.evaluations:g}" if entry.evaluations else "over 2,000" for entry in standings.values()
        ]
        label = f"{name}, {bits} bits{', relabelled' if relabelled else ''}"
        return [label, tested, *medians, len(found), f"{found.evaluations:,}", f"{seconds:.1f}"]

    extract(make_domain("counting", bits=4))  # Load the compiled code before timing.
    cases = [(name, 10, True, 100) for name in ("orderable", "counting")]
    cases += [(name, 8, False, 100) for name in ("orderable", "counting", "hamming")]
    cases += [("orderable", 64, False, 100), ("counting", 64, False, 100), ("hamming", 64, False, 5)]
    print_table(
        "Median evaluations to the optimum of unseen functions, and the cost of extracting from 100 others",
        ["Domain", "Functions", "Given", "Extracted", "Code length", "Evaluations to extract", "CPU s"],
        (row(*case) for case in cases),
    )


def focus() -> None:
    def row(name: str) -> list[object]:
        domain = make_domain(name, bits=64, functions=1)
        found = extract(domain, focus=True, samples=1000)
        function = domain.functions["f0"]
        best = evolve(domain, NaturalEncoding(domain.space), target=domain.optimum("f0"))
        optimum = np.array([function(row[None])[0] > 0 for row in np.eye(64)])
        wrong = (found.promising(100, seed=0) != optimum).sum(axis=1)
        return [name, len(found), f"{found.evaluations:,}", f"{wrong.mean():.1f}", best.evaluations]

    print_table(
        "Section 5: focusing on one function of 64 bits (a random solution has 32 wrong bits)",
        [
            "Function",
            "Concepts",
            "Evaluations",
            "Wrong bits in a promising draw",
            "Evaluations of the plain GA",
        ],
        map(row, ("orderable", "counting", "hamming")),
    )


def recomputing_hill_climb(halves: Halves, rng: np.random.Generator, evaluations: int) -> np.ndarray:
    """The same search as `hill_climb`, in NumPy, with the gain worked out anew for each move."""
    good = halves.good.astype(np.float32) / 2
    total, size = good.sum(axis=0), len(good)

    def disorder(members: np.ndarray) -> float:
        sizes = np.array([[members.sum()], [size - members.sum()]])
        inside = members @ good
        shares = np.array([inside, total - inside]) / np.maximum(sizes, 1)
        return (sizes * (entr(shares) + entr(1 - shares))).sum()

    best, least = np.zeros(size), np.inf
    while evaluations > 0:
        members = (rng.random(size) < 0.5).astype(np.float32)
        current, spent, failures = disorder(members), 1, 0
        while failures < size and spent < evaluations:
            solution = spent % size
            members[solution] = 1 - members[solution]
            tried, spent, failures = disorder(members), spent + 1, failures + 1
            if tried < current - 1e-4:
                current, failures = tried, 0
            else:
                members[solution] = 1 - members[solution]
        evaluations -= spent
        if current < least:
            best, least = members, current
    return best > 0


def large_extraction(name: str) -> list[object]:
    found, seconds = timed(extract, make_domain(name, bits=256), sampling="uniform", samples=10_000)
    return [name, len(found), f"{seconds:.1f}", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1000]


def speed() -> None:
    _, halves = whole_space(make_domain("hamming"))
    searches: dict[str, Callable[[np.random.Generator], np.ndarray]] = {
        "NumPy, recomputing": lambda rng: recomputing_hill_climb(halves, rng, EVALUATIONS),
        "Incremental hill climber": lambda rng: hill_climb(halves, rng, EVALUATIONS),
        "Spectral search": lambda rng: spectral_climb(halves, rng),
    }
    results = {}
    for label, search in searches.items():
        search(np.random.default_rng(0))
        runs = [timed(search, np.random.default_rng(seed)) for seed in range(RUNS)]
        concepts, seconds = zip(*runs, strict=True)
        results[label] = halves.gain(np.column_stack(concepts)).mean(), np.mean(seconds)
    slowest = results["NumPy, recomputing"][1]
    print_table(
        "One search on a Hamming domain",
        ["Search", "Gain", "CPU ms", "Times faster"],
        (
            [label, f"{gain:.4f}", f"{1000 * s:.1f}", f"{slowest / s:.0f}"]
            for label, (gain, s) in results.items()
        ),
    )
    # A new process for each, so that the peak of memory is its own.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        print_table(
            "100 functions of 256 bits, 10,000 samples",
            ["Domain", "Concepts", "CPU s", "Peak MB"],
            pool.map(large_extraction, PAPER),
        )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (gains, structure, coefficient, payoff, focus, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    chosen = parser.parse_args().parts or list(parts)
    if unknown := set(chosen) - set(parts):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    for name in chosen:
        parts[name]()
