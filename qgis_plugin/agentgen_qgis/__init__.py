"""QGIS Processing algorithms that run the installed `agentgen` command."""

from .provider import Plugin


def classFactory(iface: object) -> Plugin:
    return Plugin()
