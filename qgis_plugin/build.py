"""Build the zip that QGIS installs: `python qgis_plugin/build.py [FOLDER]`."""

import sys
import zipfile
from pathlib import Path

PLUGIN = Path(__file__).with_name("agentgen_qgis")
ROOT = PLUGIN.parents[1]


def build(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{PLUGIN.name}.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in (*sorted(PLUGIN.glob("*.py")), PLUGIN / "metadata.txt", ROOT / "LICENSE"):
            archive.write(file, f"{PLUGIN.name}/{file.name}")
    return path


if __name__ == "__main__":
    print(build(Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT / "dist"))
