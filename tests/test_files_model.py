"""Random file operations, run for real, against a model that knows the whole file system.

The program checks that each call ends as the model says, so the model answers to the kernel.
PROCLENS_MODEL_SEEDS asks for more seeds.
"""

import errno
import os
import random
from dataclasses import dataclass, field

import pytest
from files import both_ways, files, program

SEEDS = int(os.environ.get("PROCLENS_MODEL_SEEDS", 4))
ROUNDS, STEPS_A_ROUND = 25, 25
NAMES = "abcd"
VERBS = (
    "read read read read write append update claim list chdir hold stat lstat readlink chmod "
    "mkdir symlink link rename rename rename exchange unlink rmdir"
).split()
FOLLOWING = set("read write append update list chdir hold stat chmod".split())
CREATING = dict.fromkeys(["write", "append", "update", "claim"], "file")
CREATING.update(mkdir="directory", symlink="link")


class Unfit(Exception):
    """The model does not cover this step. Nothing has changed yet."""


def require(condition):
    if not condition:
        raise Unfit


@dataclass(eq=False)
class Inode:
    kind: str
    origin: tuple = None  # where its content was before the run
    target: str = None


@dataclass
class Walk:
    """Where a name leads, and what was used on the way. Paths are tuples of components."""

    path: tuple
    error: int = 0
    links: list = field(default_factory=list)
    left: list = field(default_factory=list)  # directories that were named, and left by `..`
    passed: list = field(default_factory=list)


class Model:
    """One folder's files, and what a sequence of calls does to them."""

    def __init__(self, top, chance):
        self.top, self.chance = top, chance
        self.tree = {}
        self.populate((), "directory")
        self.before = set(self.tree)
        self.inputs, self.changed, self.probed = set(), set(), {()}
        self.missing, self.listed = set(), set()
        # For each process that has not exited, its current directory (-1) and its slots.
        self.processes = [{-1: self.tree[()]}]

    def absolute(self, path):
        return os.path.join(self.top, *path)

    def populate(self, path, kind):
        inode = self.tree[path] = Inode(kind, origin=path)
        if kind == "link":
            inode.target = self.some_name()
            os.symlink(inode.target, self.absolute(path))
        elif kind == "file":
            with open(self.absolute(path), "w") as file:
                file.write("old")
        else:
            os.mkdir(self.absolute(path))
            kinds = ["file", "file", "link"] + ["directory"] * (3 - len(path))
            for name in self.chance.sample(NAMES, 3):
                self.populate((*path, name), self.chance.choice(kinds))

    def some_name(self):
        parts = self.chance.choices([*NAMES, *NAMES, "..", "."], k=self.chance.randint(0, 3))
        start = [self.top] if self.chance.random() < 0.15 else []
        return "/".join([*start, *parts, self.chance.choice(NAMES)])

    def kind(self, path):
        return self.tree[path].kind if path in self.tree else None

    def names_of(self, inode):
        return [path for path, other in self.tree.items() if other is inode]

    def below(self, top):
        return [path for path in self.tree if path[: len(top)] == top]

    def resolve(self, walk, text, follows):
        if text.startswith("/"):
            walk.path, text = (), text.removeprefix(self.top + "/")
        names = text.split("/")
        after_name = False
        for number, name in enumerate(names, 1):
            if self.kind(walk.path) != "directory" and not walk.error:
                walk.error = errno.ENOTDIR if walk.path in self.tree else errno.ENOENT
            walk.passed.append(walk.path)
            if name == "..":
                require(walk.path and not walk.error)
                walk.left += [walk.path] * after_name
                walk.path, after_name = walk.path[:-1], False
            elif name != ".":
                walk.path, after_name = (*walk.path, name), True
                if self.kind(walk.path) == "link" and (follows or number < len(names)):
                    link = walk.path
                    walk.links.append(self.tree[link])
                    walk.passed.append(link)
                    require(len(walk.links) < 10)
                    walk.path = link[:-1]
                    self.resolve(walk, self.tree[link].target, True)
        return walk

    def walk(self, slot, text, follows):
        (start,) = self.names_of(self.processes[-1][slot])
        return self.resolve(Walk(start), text, follows)

    def require_free(self, path, walks):
        """A name is resolved after its call, so it must not lead through what that call moves."""
        require(not any(passed[: len(path)] == path for walk in walks for passed in walk.passed))

    def remove(self, path):
        require(not any(self.tree.get(path) in slots.values() for slots in self.processes))
        require(len(self.below(path)) <= 1)
        self.tree.pop(path, None)
        self.changed.add(path)

    def move(self, *pairs):
        moves = {old: to + old[len(top) :] for top, to in pairs for old in self.below(top)}
        self.tree.update({new: self.tree.pop(old) for old, new in moves.items()})
        self.changed.update(moves, moves.values())

    def apply_to_two(self, verb, source, destination):
        old, new = source.path, destination.path
        require(not destination.error and not source.error)
        self.require_free(old, [source, destination])
        self.require_free(new, [source, destination])
        if old not in self.tree:
            self.missing.add(old)
            return errno.ENOENT
        require(new[: len(old)] != old and old[: len(new)] != new)
        require(self.tree.get(new) is not self.tree[old])
        if verb == "link":
            require(new not in self.tree and self.kind(old) != "directory")
            self.tree[new] = self.tree[old]
            self.probed.add(old)
            self.changed.add(new)
        elif verb == "exchange":
            require(new in self.tree)
            self.move((old, new), (new, old))
        else:
            are_directories = {self.kind(path) == "directory" for path in (old, new)}
            require(new not in self.tree or len(are_directories) == 1)
            self.remove(new)
            self.move((old, new))
        return 0

    def apply_to_file(self, verb, inode):
        if verb in ("read", "update"):
            self.inputs.add(inode.origin)
        if verb != "read":
            self.changed.update(self.names_of(inode))
        if verb == "write":
            inode.origin = None

    def apply_to_existing(self, verb, walk, other):
        path, inode = walk.path, self.tree[walk.path]
        error = 0
        if verb in ("claim", "mkdir", "symlink"):
            error = errno.EEXIST
        elif verb == "readlink" and inode.kind != "link":
            error = errno.EINVAL
        elif verb == "readlink":
            self.inputs.add(inode.origin)
        elif verb in ("unlink", "rmdir"):
            require((inode.kind == "directory") == (verb == "rmdir"))
            self.require_free(path, [walk])
            self.remove(path)
        elif verb in ("list", "chdir", "hold"):
            require(inode.kind == "directory")
            if verb == "list":
                self.listed.add(path)
            else:
                self.processes[-1][int(other) if verb == "hold" else -1] = inode
        elif verb == "chmod":
            self.changed.update(self.names_of(inode))
        elif inode.kind == "file" and verb not in ("stat", "lstat"):
            self.apply_to_file(verb, inode)
        elif verb in CREATING:
            error = errno.EISDIR
        self.probed.add(path)
        return error

    def apply_to_one(self, verb, walk, other):
        if walk.path in self.tree:
            return self.apply_to_existing(verb, walk, other)
        if verb in CREATING and not walk.error:
            self.tree[walk.path] = Inode(CREATING[verb], target=other)
            self.changed.add(walk.path)
            return 0
        # Most names lead nowhere, which would crowd out the rest.
        require(self.chance.random() < 0.05 and verb not in ("list", "chdir", "hold"))
        self.missing.add(walk.path)
        return walk.error or errno.ENOENT

    def try_step(self, verb):
        slot, other_slot = self.chance.choices([-1, *self.processes[-1]], k=2)
        name = self.some_name()
        other = str(self.chance.randrange(2)) if verb == "hold" else self.some_name()
        walks = [self.walk(slot, name, verb in FOLLOWING)]
        if verb in ("link", "rename", "exchange"):
            walks.append(self.walk(other_slot, other, False))
            require(walks[0].path in self.tree or self.chance.random() < 0.05)
            error = self.apply_to_two(verb, *walks)
        else:
            other_slot = slot
            error = self.apply_to_one(verb, walks[0], other)
        for walk in walks:
            self.inputs.update(link.origin for link in walk.links)
            self.probed.update([] if error else walk.left)
        return [verb, error, slot, name, other_slot, other]

    def step(self):
        luck = self.chance.random()
        if luck < 0.06:
            self.processes.append(dict(self.processes[-1]))
            return bare_step("fork")
        if luck < 0.15 and len(self.processes) > 1:
            self.processes.pop()
            return bare_step("exit")
        while True:
            verb = self.chance.choice(VERBS)
            for _ in range(30):
                try:
                    return self.try_step(verb)
                except Unfit:
                    pass

    def steps(self):
        steps = [bare_step("chdir", self.top), *(self.step() for _ in range(STEPS_A_ROUND))]
        return steps + [bare_step("exit")] * (len(self.processes) - 1)

    def profiles(self):
        inputs = self.inputs - {None}
        outputs = self.changed & (self.before | set(self.tree))
        return dict(
            inputs=inputs,
            outputs=outputs,
            scratch=self.changed - outputs,
            probed=self.probed - inputs - self.changed - self.listed,
            missing=self.missing,
            listed=self.listed,
        )


def bare_step(verb, name="-"):
    return [verb, 0, -1, name, -1, "-"]


@both_ways
@pytest.mark.parametrize("seed", range(SEEDS))
def test_random_operations(folder, seed, linking):
    chance = random.Random(seed)
    words, expected = [], {}
    for number in range(ROUNDS):
        model = Model(os.path.abspath(f"round{number}"), chance)
        words += [word for step in model.steps() for word in step]
        for profile, paths in model.profiles().items():
            expected.setdefault(profile, set()).update(
                os.path.relpath(model.absolute(path)) for path in paths
            )
    assert all(expected.values())
    files(program("model", linking), *words).expect(**expected)
