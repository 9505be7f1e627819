#include "builds/ask.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <seccomp.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/error.h"

/* Landlock's first version has one bit for each way to make or remove a name, in one run. */
#define ALL_WRITES                                                                                 \
    (LANDLOCK_ACCESS_FS_WRITE_FILE |                                                               \
     (2 * LANDLOCK_ACCESS_FS_MAKE_SYM - LANDLOCK_ACCESS_FS_REMOVE_DIR))

static void forbid_writing(void)
{
    struct landlock_ruleset_attr handled = {.handled_access_fs = ALL_WRITES};
    long rules = syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0);
    if (rules < 0)
        return;
    struct landlock_path_beneath_attr sink = {LANDLOCK_ACCESS_FS_WRITE_FILE,
                                              open("/dev/null", O_PATH | O_CLOEXEC)};
    syscall(SYS_landlock_add_rule, rules, LANDLOCK_RULE_PATH_BENEATH, &sink, 0);
    syscall(SYS_landlock_restrict_self, rules, 0);
}

/* The changes that Landlock lets by. */
static scmp_filter_ctx filter_of_attribute_changes(void)
{
    static const char *const calls[] = {
        "utime",    "utimes",    "futimesat", "utimensat",   "chmod",        "fchmod",
        "fchmodat", "chown",     "fchown",    "lchown",      "fchownat",     "truncate",
        "setxattr", "lsetxattr", "fsetxattr", "removexattr", "lremovexattr", "fremovexattr"};
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ALLOW);
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
        seccomp_rule_add(filter, SCMP_ACT_ERRNO(EROFS), seccomp_syscall_resolve_name(calls[i]), 0);
    /* fchmodat2, setxattrat and removexattrat, which libseccomp may not know by name. */
    static const int newer[] = {452, 463, 466};
    for (size_t i = 0; i < G_N_ELEMENTS(newer); i++)
        seccomp_rule_add(filter, SCMP_ACT_ERRNO(EROFS), newer[i], 0);
    return filter;
}

struct confinement {
    scmp_filter_ctx filter;
    int output;
};

static void confine(void *data)
{
    const struct confinement *confinement = data;
    dup2(confinement->output, STDOUT_FILENO);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    forbid_writing();
    seccomp_load(confinement->filter);
}

static void add_all(GStrvBuilder *words, const char *option, const GPtrArray *values)
{
    for (size_t i = 0; i < values->len; i++) {
        if (option)
            g_strv_builder_add(words, option);
        g_strv_builder_add(words, values->pdata[i]);
    }
}

static char **command_of(const struct invocation *invocation, const char *program,
                         const char *const *question, bool with_goals)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    /* The file to run, and then its name as $(MAKE) will have it. */
    g_strv_builder_add_many(words, program, invocation_program(invocation), NULL);
    add_all(words, "-f", invocation->files);
    add_all(words, NULL, invocation->options);
    g_strv_builder_addv(words, (const char **)question);
    if (invocation->tool == TOOL_MAKE)
        g_strv_builder_add(words, "--");
    add_all(words, NULL, invocation->variables);
    if (with_goals)
        add_all(words, NULL, invocation->goals);
    return g_strv_builder_end(words);
}

static GString *read_answer(int output, GError **error)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(output, FALSE, error);
    if (!file)
        return NULL;
    return g_string_new_len(g_mapped_file_get_contents(file),
                            (gssize)g_mapped_file_get_length(file));
}

static gboolean run(char **command, const char *directory, char **environment, int output,
                    GError **error)
{
    struct confinement confinement = {filter_of_attribute_changes(), output};
    g_autofree char *complaints = NULL;
    int status;
    gboolean ran = g_spawn_sync(directory, command, environment, G_SPAWN_FILE_AND_ARGV_ZERO,
                                confine, &confinement, NULL, &complaints, &status, error);
    seccomp_release(confinement.filter);
    if (!ran || status == 0)
        return ran;
    const char *last = strrchr(g_strchomp(complaints), '\n');
    return fail(error, ERROR_FAILED, "%s",
                last          ? last + 1
                : *complaints ? complaints
                              : "it failed");
}

GString *ask(const struct invocation *invocation, char **environment, const char *const *question,
             bool with_goals, GError **error)
{
    g_autofree char *program = g_find_program_in_path(invocation_program(invocation));
    if (!program) {
        fail(error, ERROR_FAILED, "%s is not on PATH", invocation_program(invocation));
        return NULL;
    }
    /* A file, since an answer can have null bytes and GLib gives no length for what a pipe had. */
    int output = memfd_create("answer", MFD_CLOEXEC);
    if (output < 0) {
        fail_errno(error, "cannot make a file for the answer");
        return NULL;
    }
    g_auto(GStrv) command = command_of(invocation, program, question, with_goals);
    GString *answer = run(command, invocation->directory, environment, output, error)
                          ? read_answer(output, error)
                          : NULL;
    close(output);
    return answer;
}

char *answer_next_line(char **rest)
{
    return *rest && **rest ? strsep(rest, "\n") : NULL;
}
