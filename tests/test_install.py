"""The installed tree, the Debian package, the man page, and the completions in real shells."""

import json
import os
import pty
import re
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from machine import unshare
from support import AS_NOBODY, BUILD, ROOT, proclens, run, started

pytestmark = [pytest.mark.once, pytest.mark.usefixtures("folder")]

AS_ORDINARY_USER = AS_NOBODY if os.geteuid() == 0 else []
INSTALLED = {
    "bin/proclens",
    "include/proclens.h",
    "share/bash-completion/completions/proclens",
    "share/doc/proclens/CHANGELOG.md",
    "share/doc/proclens/copyright",
    "share/doc/proclens/docs/heap.md",
    "share/fish/vendor_completions.d/proclens.fish",
    "share/man/man1/proclens.1",
    "share/zsh/site-functions/_proclens",
}


def files_below(top):
    return {str(path.relative_to(top)) for path in top.rglob("*") if not path.is_dir()}


def make(*words):
    """Never builds the program, which other tests are running."""
    run("make", "-C", ROOT, "--assume-old=built", *words, umask=0o077)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """An installation whose files are shared by the tests."""
    stage = tmp_path_factory.mktemp("stage")
    make("install", f"DESTDIR={stage}", "PREFIX=/opt/lens")
    return stage / "opt/lens"


def test_the_installed_tree_works_wherever_it_is_put_and_can_be_removed(folder):
    make("install", f"DESTDIR={folder}/a stage", "PREFIX=/opt/lens")
    moved = Path(shutil.move("a stage/opt/lens", folder / "some where"))
    assert not files_below(folder / "a stage")
    assert INSTALLED <= files_below(moved)
    assert all(path.stat().st_mode & 0o026 == 0o004 for path in moved.rglob("*"))
    assert not (ROOT / "build/install_manifest.txt").exists()
    assert bytes(ROOT) + b"/" not in stripped(moved / "bin/proclens")

    installed = [*AS_ORDINARY_USER, moved / "bin/proclens"]
    run(*installed, "files", "--format=paths", "-o", "paths", "cat", "/etc/group")
    assert "/etc/group" in Path("paths").read_text().split()
    run(*installed, "heap", "-o", "ls.lens", "--", "ls")
    assert run(*installed, "report", "ls.lens", "--format", "folded").stdout

    (moved / "bin/other").touch()
    make("uninstall", f"PREFIX={moved}")
    assert files_below(moved) == {"bin/other"}


def stripped(program):
    run("strip", "-o", "stripped", program)
    return Path("stripped").read_bytes()


def test_the_notices_name_all_that_is_built_in(prefix):
    notices = (prefix / "share/doc/proclens/copyright").read_text()
    for holder in ("The proclens authors", "libiberty", "Rich Felker", "Yann Collet", "libbpf"):
        assert holder in notices
    for library in json.loads((ROOT / "package.json").read_text())["dependencies"]:
        assert (ROOT / "node_modules" / library / "LICENSE").read_text() in notices
    assert "This machine had no" not in notices


def test_the_changelog_starts_with_this_version():
    version = re.search(r"^## (.*)", (ROOT / "CHANGELOG.md").read_text(), re.M)[1]
    assert proclens("--version").stdout == f"proclens {version}\n"


def test_the_package(prefix, folder):
    run(
        ROOT / "scripts/package",
        BUILD,
        folder,
        env={**os.environ, "DPKG_DEB_COMPRESSOR_TYPE": "none"},
    )
    (package,) = folder.glob("proclens_*.deb")
    assert {line.split()[1] for line in run("dpkg-deb", "-c", package).stdout.splitlines()} == {
        "root/root"
    }
    run("dpkg-deb", "--extract", package, "root")
    assert {
        "share/doc/proclens/copyright",
        "share/man/man1/proclens.1.gz",
        "share/zsh/vendor-completions/_proclens",
    } <= files_below(folder / "root/usr")
    program = folder / "root/usr/bin/proclens"
    assert run(program, "--version").stdout == proclens("--version").stdout
    assert ".symtab" not in run("readelf", "--sections", program).stdout

    depends = re.findall(r"(?:^|, )([^ ,]+)", run("dpkg-deb", "-f", package, "Depends").stdout)
    provided = {Path(path).name for path in run("dpkg", "-L", *depends).stdout.splitlines()}
    # Linked or loaded late, each library is named in the program.
    named = {
        name.decode()
        for name in re.findall(rb"\0(lib[-.\w]+\.so\.\d+)(?=\0)", program.read_bytes())
    }
    assert {"libglib-2.0.so.0", "libmicrohttpd.so.12"} <= named <= provided


def help_of_each_command():
    names = re.findall(r"^  ([a-z]+)  ", proclens("--help").stdout, re.M)
    assert "heap" in names
    return {name: proclens(name, "--help").stdout for name in names}


def options_in(text):
    return re.findall(r"^  (?:-., |    )(--[-a-z]+)", text, re.M)


def test_the_man_page_has_all_that_the_help_has(prefix):
    source = prefix / "share/man/man1/proclens.1"
    result = run("groff", "-man", "-ww", "-Tutf8", "-P-cbou", "-rLL=2000n", source)
    assert not result.stderr
    page = " ".join(result.stdout.split())
    for text in help_of_each_command().values():
        assert f"Options: {' '.join(options_in(text))} To " in page
        for line in text.splitlines():
            if not re.fullmatch(r"\w+:?", line):
                assert " ".join(re.sub(r"^Usage:|^  #", "", line).split()) in page


def offered(*words):
    kind, *lines = proclens("--complete", *words).stdout.splitlines()
    return [kind, *(line.split("\t")[0] for line in lines)]


def test_each_command_offers_its_own_options():
    for name, text in help_of_each_command().items():
        assert offered(name, "--") == ["nothing", *options_in(text)]


@pytest.mark.parametrize(
    "line, expected",
    [
        ("s", "nothing snapshot stats serve"),
        ("help do", "nothing doctor"),
        ("nonsense ", "nothing"),
        ("report --nonsense ", "nothing"),
        ("ps --format ", "nothing text json csv"),
        ("heap --format t", "nothing top tree"),
        ("files --format=dep", "nothing --format=depfile"),
        ("report --profile rss --metric ", "nothing rss swap copied"),
        ("pages --by section,se", "nothing section,segment"),
        ("ps --sort -ps", "nothing -pss"),
        ("waits --mode ", "nothing auto exact sample"),
        ("report --unit m", "nothing ms"),
        ("report --rules a", "files android"),
        ("report --focus ", "nothing"),
        ("heap -qo ", "files"),
        ("files --allow ", "folders"),
        ("snapshot --host box ", "nothing"),
        ("heap ", "command 2"),
        ("heap -o x -- ls --", "command 5"),
        ("files make --for", "command 2"),
        ("heap 1 --dur", "nothing --duration"),
        ("config set programs.d", "nothing programs.dot"),
        ("config set symbols.paths ", "folders"),
        ("devices f", "nothing forget"),
    ],
)
def test_offers(line, expected):
    assert " ".join(offered(*line.split(" "))) == expected


SHELLS = {
    "bash": (
        "bash --norc -i",
        "source /usr/share/bash-completion/bash_completion",
    ),
    "zsh": (
        "zsh -f -i",
        "bindkey -e; fpath+=($XDG_DATA_DIRS/zsh/site-functions); autoload compinit; compinit -uD",
    ),
    "fish": ("fish --private -i", "set fish_autosuggestion_enabled 0"),
}
ODD_NAME = "odd $(id>x);'"
# What is typed before a Tab, and the last word afterwards.
TYPED = {
    "snaps": "snapshot",
    "heap --lea": "--leaks",
    "report --format fl": "flame",
    "report --metric=tem": "--metric=temporary",
    "pages --by file,sy": "file,symbol",
    "report --rules heu": "heuristic",
    "ps --host da": "database",
    "report my": "my file.lens",
    "report --base=my": "--base=my file.lens",
    "files --allow s": "sub",
    "heap -p od": ODD_NAME,
    "maps od": ODD_NAME,
    "heap -- uncomm": "uncommon",
    "heap --host=ssh://box -- proclens doc": "doctor",
}


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_in_a_real_shell(shell, prefix, folder):
    alone = unshare("--pid", "--kill-child", "--mount-proc")
    for name in ("sub", "bin", "fish/generated_completions"):
        (folder / name).mkdir(parents=True)
    for name in ("my file.lens", "some.txt"):
        (folder / name).touch()
    (folder / "bin/uncommon").symlink_to("/bin/true")
    environment = {
        "PATH": f"{prefix}/bin:{folder}/bin:/usr/bin:/bin",
        "TERM": "dumb",
        "XDG_DATA_DIRS": f"{prefix}/share",
        **dict.fromkeys(["HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"], str(folder)),
    }
    proclens("devices", "save", "database", "exec:env", env=environment)
    command, setup = SHELLS[shell]
    # Ctrl-A goes back to the start of the line, which then prints its words.
    lines = [f"proclens {line}\t\x01printf >>words '%s\\n' " for line in TYPED]
    keys = "\r".join([setup, *(f"{line}\recho >>words" for line in lines), "exit\r"])
    script = f'printf %s "$0" >/proc/$$/comm; setsid --ctty --wait {command}; exit'
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    with started(*alone, "sh", "-c", script, ODD_NAME, env=environment, **streams):
        os.close(theirs)
        with open(ours, "r+b", buffering=0) as terminal, suppress(OSError):
            terminal.write(keys.encode())
            while screen := terminal.read(4096):
                print(screen.decode(errors="replace"), end="")
    results = (folder / "words").read_text().split("\n\n")[:-1]
    assert dict(zip(TYPED, (words.split("\n")[-1].rstrip("/") for words in results))) == TYPED
