#include "files/keeper_exec.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <unistd.h>

#include "base/cursor.h"
#include "files/interpreter.h"
#include "probe/program.h"

#define CODE_SEGMENT_32_BIT 0x23
#define STACK_PIECE 32768

struct program {
    bool bars_library;
    char loader[];
};

/* A new stack holds argc, the arguments, the environment, the auxiliary vector, and their strings.
 */
struct first_stack {
    GString *bytes;
    uint64_t start;
    size_t word;
    char *arguments, *environment, *path; /* the strings lie in this order; NULL if unreadable */
};

static char *string_at(const struct first_stack *stack, uint64_t address)
{
    return address - stack->start < stack->bytes->len ? stack->bytes->str + (address - stack->start)
                                                      : NULL;
}

/* Steps over a list of addresses, and returns the first string. */
static char *read_list(const struct first_stack *stack, struct cursor *words)
{
    uint64_t first = cursor_unsigned(words, stack->word);
    for (uint64_t next = first; next;)
        next = cursor_unsigned(words, stack->word);
    return string_at(stack, first);
}

static struct first_stack read_stack(const struct task *task)
{
    struct user_regs_struct registers = {0};
    ptrace(PTRACE_GETREGS, task->tid, NULL, &registers);
    struct first_stack stack = {g_string_new(NULL), registers.rsp,
                                .word = registers.cs == CODE_SEGMENT_32_BIT ? 4 : 8};
    for (ssize_t count = STACK_PIECE; count == STACK_PIECE;) {
        size_t length = stack.bytes->len;
        g_string_set_size(stack.bytes, length + STACK_PIECE);
        count = task_read(task, stack.start + length, stack.bytes->str + length, STACK_PIECE);
        g_string_set_size(stack.bytes, length + MAX(count, 0));
    }
    struct cursor words = cursor_over(stack.bytes->str, stack.bytes->len);
    cursor_take(&words, stack.word);
    stack.arguments = read_list(&stack, &words);
    stack.environment = read_list(&stack, &words);
    for (uint64_t type; (type = cursor_unsigned(&words, stack.word)) != AT_NULL;) {
        uint64_t value = cursor_unsigned(&words, stack.word);
        if (type == AT_EXECFN)
            stack.path = string_at(&stack, value);
    }
    stack.environment = stack.environment ?: stack.path;
    return stack;
}

/* It is read here because the file may be gone before the recorder gets to it. */
static const struct program *find_program(struct keeper *keeper, const char *link,
                                          const struct stat *status)
{
    g_autofree char *identity = g_strdup_printf("%lx %lx %lx.%lx", status->st_dev, status->st_ino,
                                                status->st_ctim.tv_sec, status->st_ctim.tv_nsec);
    struct program *program = g_hash_table_lookup(keeper->programs, identity);
    if (program)
        return program;
    int fd = open(link, O_RDONLY | O_CLOEXEC);
    g_autofree char *loader = interpreter_read(fd);
    close(fd);
    program = g_malloc(sizeof *program + strlen(loader) + 1);
    program->bars_library = obstacle_bars_library(program_obstacle(AT_FDCWD, link, NULL));
    g_stpcpy(program->loader, loader);
    g_hash_table_insert(keeper->programs, g_steal_pointer(&identity), program);
    return program;
}

/* The loader reads colons in LD_PRELOAD as nothing. */
static void keep_library_out(const struct keeper *keeper, const struct task *task,
                             const struct first_stack *stack)
{
    size_t length = strlen(keeper->library);
    for (char *entry = stack->environment; entry < stack->path; entry += strlen(entry) + 1) {
        char *found =
            g_str_has_prefix(entry, "LD_PRELOAD=") ? strstr(entry, keeper->library) : NULL;
        if (found)
            task_write(task, stack->start + (found - stack->bytes->str), memset(found, ':', length),
                       length);
    }
}

static void emit_exec(struct keeper *keeper, const struct task *task,
                      const struct first_stack *stack, const char *link)
{
    for (const char *at = stack->arguments; at && at < stack->environment; at += PATH_MAX - 1)
        keeper_emit(keeper, task,
                    (struct file_record){.kind = RECORD_ARGUMENTS,
                                         .lengths = {MIN(stack->environment - at, PATH_MAX - 1)}},
                    (const char *const[RECORD_STRINGS]){at});
    char directory[PATH_MAX], executable[PATH_MAX];
    task_read_path(task, AT_FDCWD, directory);
    read_absolute_link(link, executable);
    /* After execveat the path is one under /dev/fd, but the call itself named the file. */
    const struct pending_call *call = task->pending;
    g_autofree char *named = call && *call->strings[0]
                                 ? g_build_filename(call->strings[0], call->strings[1], NULL)
                                 : NULL;
    const char *path = !path_is_personal(stack->path) ? stack->path : named ?: executable;
    keeper_emit(keeper, task, (struct file_record){.kind = RECORD_EXEC},
                (const char *const[RECORD_STRINGS]){directory, path, executable});
}

void keeper_see_exec(struct keeper *keeper, const struct task *task)
{
    struct first_stack stack = read_stack(task);
    char link[TASK_LINK_SIZE];
    snprintf(link, sizeof link, "/proc/%d/exe", task->tid);
    struct stat status;
    if (!stack.path || stat(link, &status) != 0) {
        keeper_doubt(keeper, task,
                     "it ran a program that is not readable, such as a setuid one, which only root "
                     "can trace");
    } else {
        emit_exec(keeper, task, &stack, link);
        const struct program *program = find_program(keeper, link, &status);
        if (*program->loader == '/')
            keeper_emit(keeper, task, file_record_of_open(O_RDONLY),
                        (const char *const[RECORD_STRINGS]){NULL, program->loader});
        if (program->bars_library || keeper->root_changed)
            keep_library_out(keeper, task, &stack);
        if (keeper->ignores_setuid && ((status.st_mode & S_ISUID && status.st_uid != getuid()) ||
                                       (status.st_mode & S_ISGID && status.st_gid != getgid())))
            keeper_doubt(keeper, task,
                         "it is a setuid or setgid program, which gains no privileges here; run "
                         "proclens as root");
    }
    g_string_free(stack.bytes, TRUE);
}
