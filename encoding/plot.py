"""The gain of each concept against chance, as a picture."""

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from encoding.codes import Encoding

KEPT, REJECTED, CHANCE = "#2a6f97", "#b8c2c8", "#c8451f"


def plot_gains(encoding: Encoding) -> Figure:
    """A bar for each concept, and for the one that ended the extraction, with the gain that chance gives."""
    figure = Figure(figsize=(7, 3.6), dpi=130, layout="constrained")
    axes = figure.subplots()
    tried = [*encoding.concepts, *([encoding.rejected] if encoding.rejected else [])]
    numbers = range(1, len(tried) + 1)
    if encoding.concepts:
        gains = [concept.gain for concept in encoding.concepts]
        axes.bar(numbers[: len(gains)], gains, color=KEPT, label="kept")
    if encoding.rejected:
        axes.bar(len(tried), encoding.rejected.gain, color=REJECTED, label="rejected")
    chance = [concept.random_gain for concept in tried]
    axes.plot(numbers, chance, color=CHANCE, marker="o", markersize=4, label="chance")
    axes.set(xlabel="Concept", ylabel="Gain, given the concepts before (nats)", xlim=(0.4, len(tried) + 0.6))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper right", ncols=3, frameon=False)
    return figure
