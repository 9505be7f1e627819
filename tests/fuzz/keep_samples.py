"""A pytest plugin that copies the small files which each test leaves, as seeds."""

import os
import shutil
from pathlib import Path

import pytest

LARGEST = 64 << 10


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_call(item):
    yield
    folder = item.funcargs.get("folder")
    if not folder:
        return
    kept = Path(os.environ["FUZZ_SAMPLES"]) / f"test-{abs(hash(item.nodeid)):x}"
    for path in sorted(folder.rglob("*"))[:40]:
        if path.is_file() and not path.is_symlink() and 0 < path.stat().st_size <= LARGEST:
            copy = kept / path.relative_to(folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
