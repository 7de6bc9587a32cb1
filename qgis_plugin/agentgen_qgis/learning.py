"""The Revise and Compare algorithms."""

from qgis.core import (
    Qgis,
    QgsProcessingOutputBoolean,
    QgsProcessingOutputVariant,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
)

from .algorithm import BUILT_IN_RULES, Algorithm, Job, report_output, rules_parameters

FIGURES = "{rules}: satisfaction {satisfaction:.4f} after {states:.1f} states; Perf {perf:.4f}"


class Revise(Algorithm):
    """Learns, from your buildings, rules that do as well with less search.

    The result is checked on groups of buildings that were not used. If it is no better, the initial rules
    are written. Give the file to Generalise buildings or to Compare rule bases.
    """

    title = "Revise a rule base"

    def define(self) -> list:
        return [
            *rules_parameters("Initial rule base"),
            QgsProcessingParameterNumber("SAMPLE", "Groups to learn from", optional=True, minValue=1),
            QgsProcessingParameterBoolean("WEIGHTS_ONLY", "Keep the validity and ending criteria", False),
            QgsProcessingParameterNumber("SEED", "Random seed", defaultValue=0, minValue=0),
            QgsProcessingParameterFileDestination("OUTPUT", "Revised rule base", "TOML files (*.toml)"),
            report_output(by_default=True),
            QgsProcessingOutputBoolean("ACCEPTED", "The revised rules are better"),
        ]

    def work(self, job: Job) -> dict:
        output, report = job.get("FileOutput", "OUTPUT"), job.get("FileOutput", "REPORT")
        summary = job.run(
            "revise",
            rules=job.rules(),
            sample=job.get("Int", "SAMPLE") or None,
            weights_only=job.get("Boolean", "WEIGHTS_ONLY"),
            seed=job.get("Int", "SEED"),
            output=output,
            report=report,
        )
        for result in summary["check"]["results"]:
            job.feedback.pushInfo(FIGURES.format(**result))
        if not summary["accepted"]:
            job.feedback.pushWarning("The revised rules were no better, so the initial rules were written.")
        return {"OUTPUT": output, "REPORT": report, "ACCEPTED": summary["accepted"]}


class Compare(Algorithm):
    """Runs rule bases on the same groups of buildings, and compares their satisfaction and their search.

    With none chosen, it compares those that are built in.
    """

    title = "Compare rule bases"

    def define(self) -> list:
        files = Qgis.ProcessingSourceType.File
        return [
            QgsProcessingParameterEnum(
                "RULES",
                "Rule bases",
                BUILT_IN_RULES,
                allowMultiple=True,
                optional=True,
                usesStaticStrings=True,
            ),
            QgsProcessingParameterMultipleLayers(
                "RULES_FILES", "Rule bases from files", files, optional=True
            ),
            QgsProcessingParameterBoolean("BOUND", "Also find the fewest states that would do", False),
            report_output(by_default=True),
            QgsProcessingOutputVariant("RESULTS", "The figures of each rule base"),
        ]

    def work(self, job: Job) -> dict:
        rules = job.get("EnumStrings", "RULES") + job.get("FileList", "RULES_FILES")
        report = job.get("FileOutput", "REPORT")
        summary = job.run("compare", rules=rules, bound=job.get("Boolean", "BOUND"), report=report)
        for result in summary["results"]:
            job.feedback.pushInfo(FIGURES.format(**result))
        return {"REPORT": report, "RESULTS": summary["results"]}
