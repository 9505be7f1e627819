"""Parses Python's own library: deep stacks, millions of them distinct."""

import ast
from pathlib import Path

library = Path(ast.__file__).parent
# Debian ships these in optional packages, which would change the size of the work.
optional = {"test", "lib2to3", "distutils", "tkinter", "idlelib", "turtledemo", "ensurepip"}
statements = 0
for module in sorted(library.rglob("*.py")):
    if module.relative_to(library).parts[0] not in optional:
        statements += len(ast.parse(module.read_bytes()).body)
print(statements)
