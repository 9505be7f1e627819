"""Runs the commands of a page in docs/recipes, as they stand there.

A command is a line that starts with `$ ` in a ```console block, and goes on after a backslash.
The other lines of such a block are sample output. Other blocks are not run.
"""

import os
import re
from contextlib import ExitStack, contextmanager
from pathlib import Path

from support import ROOT, proclens_as_ordinary_user, run, started


def commands_of(page, heading=None):
    """Those of the whole page, or of the section under `## heading`."""
    text = (ROOT / "docs/recipes" / f"{page}.md").read_text()
    if heading:
        text = text.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    blocks = re.findall(r"^```console\n(.*?)^```$", text, re.M | re.S)
    return re.findall(r"^\$ ((?:.*\\\n)*.*)", "".join(blocks), re.M)


class Recipe:
    """Each command gets a shell of its own. Put what `$PID` and the like mean in `environment`."""

    def __init__(self, commands, launcher, cleanup):
        *self.as_user, program = launcher
        self.remaining, self.cleanup = commands, cleanup
        self.environment = {**os.environ, "PATH": f"{Path(program).parent}:{os.environ['PATH']}"}

    def take(self, words):
        command = self.remaining.pop(0)
        assert words in command
        return command

    def shell(self, command):
        return [*self.as_user, "bash", "-o", "pipefail", "-c", command]

    def run(self, words, **options):
        """Runs the next command, which has to contain `words`. Takes support.run's options."""
        return run(*self.shell(self.take(words)), env=self.environment, input="", **options)

    def start(self, words, **options):
        """Starts the next command, less its `&`, like support.started. It ends with the recipe."""
        command = self.take(words).removesuffix("&")
        return self.cleanup.enter_context(
            started(*self.shell(command), env=self.environment, **options)
        )


@contextmanager
def follow(page, heading=None, launcher=None):
    """In the current folder, and by default as an ordinary user. No command may be left out."""
    commands = commands_of(page, heading)
    assert commands
    with ExitStack() as cleanup:
        recipe = Recipe(commands, launcher or proclens_as_ordinary_user(), cleanup)
        yield recipe
        assert not recipe.remaining
