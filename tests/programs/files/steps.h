/* What the programs that touch files share. */
#pragma once

#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "../heap/case.h"

static inline void read_at(int directory, const char *path)
{
    char byte;
    int file = openat(directory, path, O_RDONLY);
    CHECK(file >= 0 && read(file, &byte, 1) >= 0 && !close(file));
}

static inline void read_file(const char *path)
{
    read_at(AT_FDCWD, path);
}

static inline void write_file(const char *path)
{
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666);
    CHECK(file >= 0 && write(file, "new\n", 4) == 4 && !close(file));
}

static inline void await_success(pid_t child)
{
    int status;
    CHECK(child > 0 && waitpid(child, &status, __WALL) == child && status == 0);
}

static inline void run_thread(void *(*function)(void *))
{
    pthread_t thread;
    CHECK(!pthread_create(&thread, NULL, function, NULL) && !pthread_join(thread, NULL));
}
