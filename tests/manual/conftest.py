import shutil

import pytest
from small_towns import DATA


@pytest.fixture
def beside_the_data(tmp_path, monkeypatch):
    """Work in an empty folder that has the sample towns, as a checkout has."""
    shutil.copytree(DATA, tmp_path / "data")
    monkeypatch.chdir(tmp_path)
