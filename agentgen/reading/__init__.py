"""From the files and frames that users have to clean footprints and barriers in true metres."""

from agentgen.reading.projection import Projection
from agentgen.reading.sources import Data, ReadOptions
from agentgen.reading.town import Town, read_town

__all__ = ["Data", "Projection", "ReadOptions", "Town", "read_town"]
