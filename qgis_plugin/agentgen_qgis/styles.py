"""The styles that results get when QGIS loads them."""

from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsFeatureRenderer,
    QgsFillSymbol,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
    QgsRendererCategory,
    QgsSingleSymbolRenderer,
    QgsVectorLayer,
)

CONFLICTS = {
    "too_close": ("Too close to a building", "#d55e00"),
    "on_road": ("Too close to a road or barrier", "#cc79a7"),
    "too_small": ("Too small or narrow", "#0072b2"),
    "too_detailed": ("Too detailed", "#e69f00"),
    "invalid": ("Invalid", "#000000"),
    "collapsed": ("No area", "#009e73"),
}

# QGIS holds only a stylist's C++ half, and its Python half must outlive the algorithm.
_WAITING: list["Stylist"] = []


class Stylist(QgsProcessingLayerPostProcessorInterface):
    def __init__(self, layer: str) -> None:
        super().__init__()
        self.renderer = RENDERERS[layer]
        _WAITING.append(self)

    def postProcessLayer(
        self, layer: QgsVectorLayer, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> None:
        layer.setRenderer(self.renderer())
        layer.triggerRepaint()


def _solid(colour: str) -> QgsFeatureRenderer:
    # An outline would narrow the gaps that were made for the scale.
    return QgsSingleSymbolRenderer(QgsFillSymbol.createSimple({"color": colour, "outline_style": "no"}))


def _conflicts() -> QgsFeatureRenderer:
    categories = []
    for kind, (label, colour) in CONFLICTS.items():
        symbol = QgsFillSymbol.createSimple(
            {"color": colour, "outline_color": colour, "outline_width": "0.4"}
        )
        symbol.setOpacity(0.6)
        categories.append(QgsRendererCategory(kind, symbol, label))
    return QgsCategorizedSymbolRenderer("conflict", categories)


RENDERERS = {
    "buildings": lambda: _solid("#1d2329"),
    "built_up": lambda: _solid("#a9a29b"),
    "conflicts": _conflicts,
}
