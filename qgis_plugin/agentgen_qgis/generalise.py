"""The Generalise algorithm."""

from qgis.core import (
    Qgis,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterField,
    QgsProcessingParameterString,
)

from .algorithm import Algorithm, Job, polygon_output, report_output, rules_parameters

LAYERS = {"OUTPUT": "buildings", "BUILT_UP": "built_up", "LINEAGE": "lineage"}


class Generalise(Algorithm):
    """Turns building footprints into a layer that is legible at a scale.

    Buildings are enlarged, simplified, moved, merged and thinned until each can be printed and clears its
    neighbours and the road symbols. The result keeps the attributes of each building's main source.

    The first run takes about a minute longer, while agentgen compiles its geometry code.
    """

    title = "Generalise buildings"

    def define(self) -> list:
        def field(name: str, label: str) -> QgsProcessingParameterField:
            return QgsProcessingParameterField(
                name, label, parentLayerParameterName="BUILDINGS", optional=True
            )

        table = Qgis.ProcessingSourceType.Vector
        return [
            *rules_parameters("Rule base"),
            field("IMPORTANCE_FIELD", "Importance (1 is ordinary)"),
            QgsProcessingParameterString(
                "NEVER_REMOVE", "Value of that field to never remove", optional=True
            ),
            field("CLASS_FIELD", "Never merge buildings that differ in"),
            polygon_output("OUTPUT", "Generalised buildings"),
            polygon_output("BUILT_UP", "Built-up areas", optional=True),
            QgsProcessingParameterFeatureSink(
                "LINEAGE", "Lineage", table, optional=True, createByDefault=False
            ),
            report_output(by_default=False),
        ]

    def work(self, job: Job) -> dict:
        output, report = job.folder / "result.gpkg", job.get("FileOutput", "REPORT")
        summary = job.run(
            "generalise",
            rules=job.rules(),
            importance_field=job.get("String", "IMPORTANCE_FIELD"),
            never_remove=job.get("String", "NEVER_REMOVE"),
            class_field=job.get("String", "CLASS_FIELD"),
            output=output,
            report=report,
        )
        job.feedback.pushInfo(f"{summary['buildings_in']:,} buildings in, {summary['buildings_out']:,} out.")
        return {name: job.deliver(output, layer, name) for name, layer in LAYERS.items()} | {"REPORT": report}
