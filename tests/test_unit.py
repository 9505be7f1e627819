"""Runs the C unit tests."""

import pytest
from support import BUILD, ROOT, run


@pytest.mark.parametrize("name", sorted(path.stem for path in ROOT.glob("tests/unit/*.c")))
def test_unit(name, folder):
    result = run(BUILD / "unit" / name, status=None)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "\nok 1 " in result.stdout
