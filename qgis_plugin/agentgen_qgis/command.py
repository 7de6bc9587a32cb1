"""Run the `agentgen` command, with progress and cancelling."""

import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO

from processing.core.ProcessingConfig import ProcessingConfig
from qgis.core import QgsProcessingException, QgsProcessingFeedback

SETTING = "AGENTGEN_COMMAND"
WHERE = "Settings > Options > Processing > Providers > agentgen"
# QGIS points these at its own Python, GDAL and PROJ, which are not the command's.
FOREIGN = ("PYTHON", "GDAL_", "PROJ_")
WINDOWS = sys.platform == "win32"


def find_command() -> str:
    if chosen := ProcessingConfig.getSetting(SETTING):
        if found := shutil.which(chosen):
            return found
        raise QgsProcessingException(f"{chosen} is not a program. Correct it in {WHERE}.")
    # uv and pipx install into ~/.local/bin, which is often not on a desktop program's path.
    if found := shutil.which("agentgen") or shutil.which("agentgen", path=Path.home() / ".local" / "bin"):
        return found
    raise QgsProcessingException(
        f"The agentgen command was not found. Install it as its README says, or give its location in {WHERE}."
    )


def run(arguments: list[str], feedback: QgsProcessingFeedback) -> dict:
    """Return the JSON document that the command prints."""
    command = [find_command(), *arguments, "--json", "--progress=json"]
    feedback.pushCommandInfo(subprocess.list2cmdline(command))
    with (
        subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            env={name: value for name, value in os.environ.items() if not name.startswith(FOREIGN)},
            start_new_session=True,
            creationflags=subprocess.CREATE_NO_WINDOW if WINDOWS else 0,
        ) as child,
        ThreadPoolExecutor() as readers,
    ):
        output, messages = readers.submit(child.stdout.read), readers.submit(_relay, child.stderr, feedback)
        _wait(child, feedback)
    # `check` exits with 1 when it finds faults, but so does a crash, which prints no document.
    if child.returncode not in (0, 1) or not output.result():
        raise QgsProcessingException(messages.result() or f"agentgen ended with status {child.returncode}.")
    return json.loads(output.result())


def _relay(stream: IO[str], feedback: QgsProcessingFeedback) -> str:
    """Show progress and messages as they come, and return the messages."""
    messages, stage = [], None
    for line in map(str.rstrip, stream):
        if line.startswith('{"stage":'):
            progress = json.loads(line)
            if progress["stage"] != stage:
                stage = progress["stage"]
                feedback.setProgressText(stage.capitalize())
            feedback.setProgress(100 * progress["done"] / progress["total"] if progress["total"] else 0)
        elif line:
            messages.append(line)
            feedback.pushWarning(line)
    return "\n".join(messages)


def _wait(child: subprocess.Popen, feedback: QgsProcessingFeedback) -> None:
    while not feedback.isCanceled():
        try:
            child.wait(timeout=0.1)
            return
        except subprocess.TimeoutExpired:
            continue
    # The command's worker processes must end with it.
    if WINDOWS:
        subprocess.run(
            ["taskkill", "/F", "/T", "/PID", str(child.pid)], creationflags=subprocess.CREATE_NO_WINDOW
        )
    else:
        os.killpg(child.pid, signal.SIGTERM)
    raise QgsProcessingException("Cancelled.")
