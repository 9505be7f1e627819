import shutil
import tempfile
from pathlib import Path

import pytest


@pytest.fixture
def folder(monkeypatch):
    """An empty current folder that any user can write."""
    path = Path(tempfile.mkdtemp(prefix="proclens-test-"))
    path.chmod(0o777)
    monkeypatch.chdir(path)
    yield path
    shutil.rmtree(path, ignore_errors=True)
