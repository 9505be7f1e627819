/*
 * The ways to start a program. They keep the library in the environment of every child, also of one
 * that gets a new environment, and out of that of a child that it would disturb. Most run after
 * vfork, so they write only to their own stack.
 */
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "probe/program.h"
#include "target/heap/ending.h"
#include "target/heap/image.h"
#include "target/heap/session.h"
#include "target/heap/thread.h"

static bool library_is_readable(const struct preload *preload)
{
    long fd = syscall(SYS_openat, AT_FDCWD, preload->library, O_RDONLY | O_CLOEXEC);
    bool readable = fd >= 0 || errno == EMFILE;
    if (fd >= 0)
        syscall(SYS_close, fd);
    return readable;
}

static char *const *environment_for(int folder_fd, const char *path, char *const *environment,
                                    char **room)
{
    const struct preload *preload = session_preload();
    if (!preload || !path)
        return environment;
    int saved_errno = errno;
    const char *value = environment_find(environment, preload->variable);
    enum heap_obstacle obstacle = OBSTACLE_NONE;
    bool open = session_is_open();
    if (value && strcmp(value, preload->value) != 0)
        obstacle = OBSTACLE_NESTED;
    else if (open && !library_is_readable(preload))
        obstacle = OBSTACLE_NO_LIBRARY;
    else if (open)
        obstacle = program_obstacle(folder_fd, path, environment);
    if (obstacle)
        session_report(obstacle, path);
    errno = saved_errno;
    bool wanted = open && !obstacle_bars_library(obstacle);
    if (obstacle == OBSTACLE_NESTED || (wanted && preload_is_in(preload, environment)))
        return environment;
    return preload_apply(preload, environment, wanted, room);
}

static size_t room_for(char *const *environment)
{
    image_prepare_exec();
    return session_preload() ? preload_room(session_preload(), environment) : 1;
}

/* The room lasts until the function that has this returns. */
#define ENVIRONMENT_FOR(folder_fd, path, environment)                                              \
    environment_for(folder_fd, path, environment,                                                  \
                    __builtin_alloca(room_for(environment) * sizeof(char *)))

EXPORT int execve(const char *path, char *const arguments[], char *const environment[])
{
    environment = ENVIRONMENT_FOR(AT_FDCWD, path, environment);
    /* A shell tries each folder of its PATH, and a scan for each would be a waste. */
    if (session_finds_leaks() && syscall(SYS_faccessat, AT_FDCWD, path, F_OK) != 0)
        return next.execve(path, arguments, environment);
    return ENDING_IN(next.execve(path, arguments, environment));
}

EXPORT int execvpe(const char *name, char *const arguments[], char *const environment[])
{
    char path[program_search_room(name)];
    environment = ENVIRONMENT_FOR(AT_FDCWD, program_search(name, path, sizeof path), environment);
    return ENDING_IN(next.execvpe(name, arguments, environment));
}

EXPORT int execv(const char *path, char *const arguments[])
{
    return execve(path, arguments, environ);
}

EXPORT int execvp(const char *name, char *const arguments[])
{
    return execvpe(name, arguments, environ);
}

#define DESCRIPTOR_FOLDER "/proc/self/fd/"

static const char *descriptor_path(int fd, char path[sizeof DESCRIPTOR_FOLDER + 12])
{
    snprintf(path, sizeof DESCRIPTOR_FOLDER + 12, DESCRIPTOR_FOLDER "%d", fd);
    return path;
}

EXPORT int fexecve(int fd, char *const arguments[], char *const environment[])
{
    char path[sizeof DESCRIPTOR_FOLDER + 12];
    environment = ENVIRONMENT_FOR(AT_FDCWD, descriptor_path(fd, path), environment);
    return ENDING_IN(next.fexecve(fd, arguments, environment));
}

EXPORT int execveat(int fd, const char *path, char *const arguments[], char *const environment[],
                    int flags)
{
    char buffer[sizeof DESCRIPTOR_FOLDER + 12];
    environment = ENVIRONMENT_FOR(fd, *path ? path : descriptor_path(fd, buffer), environment);
    return ENDING_IN((int)syscall(SYS_execveat, fd, path, arguments, environment, flags));
}

/* The execl family: the arguments up to NULL, and for execle an environment after that. */
static int exec_list(__typeof__(execve) *exec, const char *name, const char *first, va_list rest,
                     bool has_environment)
{
    va_list counting;
    va_copy(counting, rest);
    size_t count = 0;
    for (const char *word = first; word; word = va_arg(counting, const char *))
        count++;
    va_end(counting);
    const char *arguments[count + 1];
    arguments[0] = first;
    for (size_t i = 1; i <= count; i++)
        arguments[i] = va_arg(rest, const char *);
    return exec(name, (char *const *)arguments, has_environment ? va_arg(rest, char **) : environ);
}

#define WRAP_LIST(function, exec, has_environment)                                                 \
    EXPORT int function(const char *name, const char *first, ...)                                  \
    {                                                                                              \
        va_list rest;                                                                              \
        va_start(rest, first);                                                                     \
        int status = exec_list(exec, name, first, rest, has_environment);                          \
        va_end(rest);                                                                              \
        return status;                                                                             \
    }

WRAP_LIST(execl, execve, false)
WRAP_LIST(execle, execve, true)
WRAP_LIST(execlp, execvpe, false)

EXPORT int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                       const posix_spawnattr_t *attributes, char *const arguments[],
                       char *const environment[])
{
    environment = ENVIRONMENT_FOR(AT_FDCWD, path, environment);
    return next.posix_spawn(pid, path, actions, attributes, arguments, environment);
}

EXPORT int posix_spawnp(pid_t *pid, const char *name, const posix_spawn_file_actions_t *actions,
                        const posix_spawnattr_t *attributes, char *const arguments[],
                        char *const environment[])
{
    char path[program_search_room(name)];
    environment = ENVIRONMENT_FOR(AT_FDCWD, program_search(name, path, sizeof path), environment);
    return next.posix_spawnp(pid, name, actions, attributes, arguments, environment);
}

static char *append_quoted(char *end, const char *text)
{
    *end++ = '\'';
    for (; *text; text++)
        end = *text == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, text, 1);
    return stpcpy(end, "'");
}

/*
 * system and popen take `environ` as it is. If the program has taken us out of that, this gives a
 * command that starts the shell again with us; else NULL.
 */
static char *command_with_library(const char *command)
{
    /* The kernel's limit on one argument. */
    enum {
        LONGEST_COMMAND = 128 * 1024
    };
    char *const *wanted = ENVIRONMENT_FOR(AT_FDCWD, "/bin/sh", environ);
    const struct preload *preload = session_preload();
    if (!command || wanted == environ || !preload_is_in(preload, wanted))
        return NULL;
    const char *list = environment_find(wanted, "LD_PRELOAD");
    size_t size = 4 * (strlen(list) + strlen(preload->value) + strlen(command)) + 128;
    PASSING;
    char *line = next.malloc(size), *end = line;
    if (line) {
        end = append_quoted(stpcpy(end, "LD_PRELOAD="), list);
        end = append_quoted(stpcpy(end, " " HEAP_VARIABLE "="), preload->value);
        end = stpcpy(append_quoted(stpcpy(end, " exec /bin/sh -c "), command), " sh");
    }
    if (line && end - line < LONGEST_COMMAND)
        return line;
    session_report(OBSTACLE_NO_MEMORY, "/bin/sh");
    next.free(line);
    return NULL;
}

EXPORT int system(const char *command)
{
    char *line = command_with_library(command);
    int status = next.system(line ?: command);
    next.free(line);
    return status;
}

EXPORT FILE *popen(const char *command, const char *mode)
{
    char *line = command_with_library(command);
    FILE *stream = next.popen(line ?: command, mode);
    next.free(line);
    return stream;
}
