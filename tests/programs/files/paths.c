/* Ways to name a file, and things that become of it. */
#include <glob.h>
#include <sched.h>

#include "steps.h"

static void nothing(void)
{
}

static void reads(void)
{
    for (char **name = arguments; *name; name++)
        read_file(*name);
}

static void writes(void)
{
    for (char **name = arguments; *name; name++)
        write_file(*name);
}

static void chdir_twice(void)
{
    CHECK(!chdir("a") && !chdir("b") && chdir("absent"));
    read_file("x");
}

static void chdir_by_descriptor(void)
{
    int inner = open("a/b", O_RDONLY);
    read_file("x");
    CHECK(!fchdir(inner));
    read_file("x");
}

static void chdir_without_libc(void)
{
    read_file("x");
    CHECK(!syscall(SYS_chdir, "a/b"));
    read_file("x");
}

static void relative_to_descriptors(void)
{
    int directory = open("a", O_RDONLY);
    CHECK(!chdir("/"));
    read_at(directory, "x");
    int inner = openat(directory, "b", O_PATH);
    CHECK(dup2(inner, directory) == directory);
    read_at(directory, "x");
}

static void reused_descriptor(void)
{
    int directory = open("a", O_RDONLY);
    read_at(directory, "x");
    CHECK(!syscall(SYS_close, directory));
    CHECK(syscall(SYS_openat, AT_FDCWD, "a/b", O_RDONLY) == directory);
    read_at(directory, "x");
}

/* Both are in their own directories before either reads. */
static void children_interleave(void)
{
    int to_first[2], to_second[2];
    CHECK(!pipe(to_first) && !pipe(to_second));
    pid_t children[2];
    for (int i = 0; i < 2; i++) {
        if ((children[i] = fork()))
            continue;
        char byte = 0;
        CHECK(!chdir(i ? "a/b" : "a") && write((i ? to_first : to_second)[1], &byte, 1) == 1);
        CHECK(read((i ? to_second : to_first)[0], &byte, 1) == 1);
        read_file(i ? "y" : "x");
        _exit(0);
    }
    await_success(children[0]);
    await_success(children[1]);
    read_file("x");
}

static void *enter_directory(void *unused)
{
    CHECK(!chdir("a"));
    return unused;
}

static void threads_share(void)
{
    read_file("x");
    run_thread(enter_directory);
    read_file("y");
}

static void *enter_directory_alone(void *unused)
{
    CHECK(!unshare(CLONE_FS) && !chdir("a"));
    read_file("x");
    return unused;
}

static void thread_unshares(void)
{
    run_thread(enter_directory_alone);
    read_file("y");
}

static void rename_file(void)
{
    write_file("a");
    CHECK(!rename("a", "b"));
    read_file("b");
}

static void rename_directory(void)
{
    CHECK(!mkdir("dist.tmp", 0777) && !mkdir("dist.tmp/lib", 0777));
    write_file("dist.tmp/index");
    write_file("dist.tmp/lib/code");
    CHECK(!rename("dist.tmp", "dist"));
    read_file("dist/lib/code");
}

static void rewrite(void)
{
    read_file("read-first");
    write_file("read-first");
    write_file("written-first");
    read_file("written-first");
}

static void look_around(void)
{
    glob_t found;
    struct stat status;
    CHECK(!glob("data/in*.txt", 0, NULL, &found));
    for (size_t i = 0; i < found.gl_pathc; i++)
        read_file(found.gl_pathv[i]);
    CHECK(open("absent", O_RDONLY) < 0 && !stat("present", &status));
}

static void retarget_link(void)
{
    read_file("link");
    CHECK(!unlink("link") && !symlink("second", "link"));
    read_file("link");
}

SCENARIOS(nothing, reads, writes, chdir_twice, chdir_by_descriptor, chdir_without_libc,
          relative_to_descriptors, reused_descriptor, children_interleave, threads_share,
          thread_unshares, rename_file, rename_directory, rewrite, look_around, retarget_link)
