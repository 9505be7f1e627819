#!/bin/sh
# Asks the compiler about headers and functions, in the way of a generated configure script.
set -eu

check() {
    macro=HAVE_$(echo "$1" | tr '[:lower:]' '[:upper:]' | sed 's/[^A-Z0-9]/_/g')
    shift
    cat >conftest.c
    if gcc "$@" conftest.c -o conftest 2>conftest.err && ! grep -q warning conftest.err; then
        echo "#define $macro 1" >>config.h
    fi
    cat conftest.err >>config.log
    rm -f conftest conftest.c conftest.err
}

uname -a >config.log
for header in stdio.h stdlib.h string.h unistd.h fcntl.h signal.h pthread.h dirent.h locale.h \
    sys/stat.h sys/mman.h sys/socket.h sys/event.h windows.h; do
    echo "#include <$header>" | check "$header" -c
done
for function in fork mmap getline openat pipe2 strndup memmem statx kqueue pledge; do
    echo "char $function(void); int main(void) { return $function(); }" |
        check "$function" -fno-builtin
done
sort config.h >config.sorted
mv config.sorted config.h
