/*
 * Carries out the steps in its arguments, and fails if one ends otherwise than it should. A step is
 * six words: VERB ERRNO SLOT PATH SLOT PATH. A slot holds a directory; -1 is the current one, and
 * then the call without `at` is made.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STEP_WORDS = 6,
    SLOTS = 2,
};

struct step {
    int at, other_at;
    const char *path, *other;
    bool is_plain;
};

static int slots[SLOTS];

static int open_with(const struct step *step, int flags)
{
    return step->is_plain ? open(step->path, flags, 0666)
                          : openat(step->at, step->path, flags, 0666);
}

static int use(const struct step *step, int flags)
{
    int fd = open_with(step, flags);
    if (fd < 0 || (flags != O_RDONLY && write(fd, "new", 3) != 3))
        return -1;
    return close(fd);
}

static int list(const struct step *step)
{
    DIR *directory = step->is_plain ? opendir(step->path) : fdopendir(open_with(step, O_DIRECTORY));
    return directory && readdir(directory) ? closedir(directory) : -1;
}

static int change_directory(const struct step *step)
{
    if (step->is_plain)
        return chdir(step->path);
    int fd = open_with(step, O_PATH);
    return fchdir(fd) ?: close(fd);
}

#define VERB(name, call)                                                                           \
    if (strcmp(verb, name) == 0)                                                                   \
    return (int)(call)
#define EITHER(plain, relative) (step->is_plain ? (plain) : (relative))

static int perform(const char *verb, const struct step *step)
{
    int at = step->at, other_at = step->other_at;
    const char *path = step->path, *other = step->other;
    struct stat status;
    char target[PATH_MAX];
    VERB("read", use(step, O_RDONLY));
    VERB("write", use(step, O_WRONLY | O_CREAT | O_TRUNC));
    VERB("append", use(step, O_WRONLY | O_CREAT | O_APPEND));
    VERB("update", use(step, O_RDWR | O_CREAT));
    VERB("claim", use(step, O_WRONLY | O_CREAT | O_EXCL));
    VERB("list", list(step));
    VERB("chdir", change_directory(step));
    VERB("hold", slots[atoi(other) % SLOTS] = open_with(step, O_DIRECTORY));
    VERB("stat", EITHER(stat(path, &status), fstatat(at, path, &status, 0)));
    VERB("lstat", EITHER(lstat(path, &status), fstatat(at, path, &status, AT_SYMLINK_NOFOLLOW)));
    VERB("readlink", EITHER(readlink(path, target, sizeof target),
                            readlinkat(at, path, target, sizeof target)));
    VERB("chmod", EITHER(chmod(path, 0777), fchmodat(at, path, 0777, 0)));
    VERB("mkdir", EITHER(mkdir(path, 0777), mkdirat(at, path, 0777)));
    VERB("symlink", EITHER(symlink(other, path), symlinkat(other, at, path)));
    VERB("link", EITHER(link(path, other), linkat(at, path, other_at, other, 0)));
    VERB("rename", EITHER(rename(path, other), renameat(at, path, other_at, other)));
    VERB("exchange", renameat2(at, path, other_at, other, RENAME_EXCHANGE));
    VERB("unlink", EITHER(unlink(path), unlinkat(at, path, 0)));
    VERB("rmdir", EITHER(rmdir(path), unlinkat(at, path, AT_REMOVEDIR)));
    abort();
}

static int descriptor(const char *slot)
{
    return atoi(slot) < 0 ? AT_FDCWD : slots[atoi(slot) % SLOTS];
}

/* A child takes the steps from `fork` to `exit`. Returns that last one, in the parent. */
static char **run_steps(char **words, bool skips)
{
    for (; *words && strcmp(words[0], "exit") != 0; words += STEP_WORDS) {
        if (strcmp(words[0], "fork") == 0) {
            int status = 0;
            if (!skips && fork() == 0) {
                run_steps(words + STEP_WORDS, false);
                exit(0);
            }
            if (!skips && (wait(&status) < 0 || status))
                exit(1);
            words = run_steps(words + STEP_WORDS, true);
        } else if (!skips) {
            struct step step = {descriptor(words[2]), descriptor(words[4]), words[3], words[5]};
            step.is_plain = step.at == AT_FDCWD && step.other_at == AT_FDCWD;
            int error = perform(words[0], &step) < 0 ? errno : 0;
            if (error != atoi(words[1])) {
                fprintf(stderr, "%s %s %s: %s\n", words[0], words[3], words[5], strerror(error));
                exit(1);
            }
        }
    }
    return words;
}

int main(int argc, char **argv)
{
    return run_steps(argv + 1, false) != argv + argc;
}
