"""Measure any building layer against a specification, and against its source."""

from agentgen.checking.findings import Findings, check

__all__ = ["Findings", "check"]
