import os
import shutil
import signal
import tempfile
from pathlib import Path

import pytest

pytest.register_assert_rewrite("support", "files", "hosts", "recipes", "waits", "web")

import hosts  # noqa: E402
import support  # noqa: E402
from hosts import adb_server, phones, ssh_server, sshd  # noqa: E402, F401


def pytest_configure(config):
    # make runs the shell functions of its command line with the environment's SHELL, or fails.
    os.environ["SHELL"] = "/bin/sh"
    # Under nohup or in the background these are ignored, which every child would inherit.
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, signal.SIG_DFL)
    is_worker = hasattr(config, "workerinput")
    if not is_worker:
        cache = tempfile.mkdtemp(prefix="proclens-programs-")
        os.chmod(cache, 0o755)
        os.chmod(os.environ.setdefault(support.CACHE_VARIABLE, cache), 0o755)
        # Programs from conda-forge, and what Go compiles, are kept from run to run.
        lasting = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
        os.environ[support.LASTING_VARIABLE] = str(lasting)
        os.environ.setdefault("GOCACHE", f"{lasting}/go-build")
        # No test reads the user's own settings, rules or recordings.
        os.environ["XDG_CONFIG_HOME"] = f"{cache}/no-config"
        os.environ["XDG_DATA_HOME"] = f"{cache}/no-data"
        os.environ["XDG_CACHE_HOME"] = f"{cache}/cache"
        # Nor does it start the user's adb server, or see the user's phones.
        idle_adb = hosts.write_program(f"{cache}/bin/adb", "")
        os.environ["PATH"] = f"{idle_adb.parent}:{os.environ['PATH']}"
        config.add_cleanup(lambda: shutil.rmtree(cache))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        values = getattr(getattr(item, "callspec", None), "params", {}).values()
        words = [value for value in values if isinstance(value, str)]
        # What a sampler sees depends on when it gets a CPU, so these tests get three tries.
        if "sample" in words:
            item.add_marker(support.timing_bound)
        # These collectors run the same code for every user, so the sanitizers see root's run alone.
        is_twin = "ordinary" in words and item.path.name.startswith(("test_heap", "test_files"))
        if is_twin and os.geteuid() == 0:
            item.add_marker(pytest.mark.once)


@pytest.fixture
def folder(monkeypatch):
    """An empty current folder that any user can write."""
    path = Path(tempfile.mkdtemp(prefix="proclens-test-"))
    path.chmod(0o777)
    monkeypatch.chdir(path)
    yield path
    shutil.rmtree(path, ignore_errors=True)


def pytest_generate_tests(metafunc):
    """A module with THROUGH_AGENT runs its tests on this machine as if it were another, too."""
    if "launcher" in metafunc.fixturenames:
        users = [pytest.param("root", marks=support.needs_root), "ordinary"]
        if getattr(metafunc.module, "THROUGH_AGENT", False):
            users.append(pytest.param("root-agent", marks=support.needs_root))
            users.append(pytest.param("ordinary-agent", marks=pytest.mark.once))
        metafunc.parametrize("launcher", users, indirect=True)


@pytest.fixture
def launcher(request):
    """The words that start proclens, once as root and once as an ordinary user."""
    user, _, agent = request.param.partition("-")
    words = [support.PROCLENS] if user == "root" else support.proclens_as_ordinary_user()
    script = 'case $1 in pages | maps) set -- "$@" --host exec:env; esac; exec "$0" "$@"'
    return [*words[:-1], "sh", "-c", script, words[-1]] if agent else words


@pytest.fixture
def own_cache(folder, monkeypatch):
    """`cache` in the test's folder takes the files that are fetched, and no server is asked."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
    monkeypatch.delenv("DEBUGINFOD_URLS", raising=False)
