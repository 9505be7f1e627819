"""Prints what libc answers about every short path in the current folder."""

import ctypes
import itertools
import os

libc = ctypes.CDLL(None, use_errno=True)
libc.realpath.restype = libc.fopen.restype = ctypes.c_void_p
NAMES = ["", ".", "..", "folder", "file", "absent", "to-folder", "to-file", "broken", "loop"]


def attempt(function, *arguments):
    try:
        return function(*arguments)
    except OSError as error:
        return error.errno


for names in itertools.product(NAMES, repeat=3):
    for path in ("/".join(names), os.getcwd() + "/" + "/".join(names)):
        if names.count("..") > 1 or names[0] in ("", ".."):
            continue
        buffer = ctypes.create_string_buffer(4096)
        found = libc.realpath(path.encode(), buffer)
        resolved = buffer.value if found or ctypes.get_errno() == 2 else None
        error = 0 if found else ctypes.get_errno()
        stream = libc.fopen(path.encode(), b"re")
        opened = libc.fclose(ctypes.c_void_p(stream)) if stream else ctypes.get_errno()
        inode = attempt(lambda: os.lstat(path).st_ino)
        entries = attempt(lambda: sorted(os.listdir(path))) if ".." not in names else None
        print(path, resolved, error, opened, inode, attempt(os.readlink, path), entries)
