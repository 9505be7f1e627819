#include "cli/options.h"

#include <getopt.h>
#include <string.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/suggest.h"
#include "base/units.h"
#include "cli/commands.h"
#include "machine/process_choice.h"

enum {
    /* Those that can show any moment of any process, and compare. */
    BROWSERS = COMMAND_REPORT | COMMAND_SNAPSHOT | COMMAND_PAGES,
    RUNNERS = COMMAND_HEAP | COMMAND_FILES | COMMAND_WAITS,
    VIEWERS = BROWSERS | RUNNERS,
    PATH_VIEWERS = COMMAND_REPORT | COMMAND_FILES,
    TABLES = COMMAND_PS | COMMAND_STATS | COMMAND_MAPS,
    INSPECTORS = COMMAND_SNAPSHOT | COMMAND_PAGES | TABLES,
    /* What getopt returns for an operand, and for the first option that has no letter. */
    CODE_OPERAND = 1,
    CODE_FIRST_LONG = 256,
};

const struct option_row option_table[OPTION_COUNT] = {
    [OPTION_OUTPUT] = {"output", "FILE", "the recording; on report or with --format, the view",
                       VIEWERS, 'o', false},
    [OPTION_WAIT] = {"wait", NULL, "wait for every child that outlives the command", RUNNERS, 0,
                     false},
    [OPTION_QUIET] = {"quiet", NULL, "discard the command's output", RUNNERS, 'q', false},
    [OPTION_HOST] = {"host", "HOST", "another machine: ssh://BOX, adb:// or exec:PREFIX",
                     INSPECTORS | RUNNERS | COMMAND_DOCTOR | COMMAND_CONFIG | COMMAND_SERVE, 0,
                     false},
    [OPTION_PID] = {"pid", "PID", "a process, by pid or name; the same as an operand",
                    INSPECTORS | COMMAND_HEAP | COMMAND_WAITS, 'p', false},
    [OPTION_TREE] = {"tree", NULL, "add the descendants",
                     COMMAND_SNAPSHOT | COMMAND_PAGES | COMMAND_PS | COMMAND_WAITS | COMMAND_HEAP,
                     0, false},
    [OPTION_DURATION] = {"duration", "TIME", "with -p, stop after this long, such as 10s",
                         COMMAND_HEAP | COMMAND_WAITS, 0, false},
    [OPTION_SAMPLE] = {"sample", "BYTES", "estimate from one allocation in so many, such as 512k",
                       COMMAND_HEAP, 0, false},
    [OPTION_MODE] = {"mode", "MODE", "exact (BPF), sample, or auto: exact if it can be",
                     COMMAND_WAITS, 0, false},
    [OPTION_ALL_CALLS] = {"all-calls", NULL, "time every system call, however many there are",
                          COMMAND_WAITS, 0, false},
    [OPTION_BY] = {"by", "LIST", "how to group, such as process,file,section,symbol", COMMAND_PAGES,
                   0, false},
    [OPTION_EVERY] = {"every", "TIME", "repeat at this interval, such as 5s",
                      COMMAND_SNAPSHOT | COMMAND_STATS, 0, false},
    [OPTION_TIMES] = {"count", "N", "stop after N times", COMMAND_SNAPSHOT | COMMAND_STATS, 0,
                      false},
    [OPTION_NO_PAUSE] = {"no-pause", NULL, "do not hold the heap still", COMMAND_SNAPSHOT, 'n',
                         false},
    [OPTION_BLOCKS] = {"blocks", NULL, "store each live block, and write it in heap_dump",
                       COMMAND_SNAPSHOT | COMMAND_REPORT, 'x', false},
    [OPTION_LEAKS] = {"leaks", NULL, "find the blocks that no pointer reaches",
                      COMMAND_HEAP | COMMAND_SNAPSHOT, 0, false},
    [OPTION_SUPPRESSIONS] = {"suppressions", "FILE",
                             "leaks to pass over, in LeakSanitizer's format",
                             COMMAND_HEAP | COMMAND_SNAPSHOT, 0, false},
    [OPTION_ALL] = {"all", NULL, "add kernel threads; on Android, all that is no app", COMMAND_PS,
                    0, false},
    [OPTION_SORT] = {"sort", "COLUMN", "the column to sort by", COMMAND_PS | COMMAND_MAPS, 0,
                     false},
    [OPTION_RULES] = {"rules", "FILE", "buckets by a rule file, linux, android or heuristic",
                      VIEWERS, 0, true},
    [OPTION_PROFILE] = {"profile", "P", "the profile to show", VIEWERS, 0, true},
    [OPTION_METRIC] = {"metric", "M", "the metric to show", VIEWERS, 0, true},
    [OPTION_SNAPSHOT] = {"snapshot", "N", "the snapshot to show, from 1 (default: the last)",
                         BROWSERS | COMMAND_MAPS, 0, true},
    [OPTION_AT] = {"at", "TIME", "what was live at a moment of the run, such as 1.5s",
                   COMMAND_REPORT, 0, true},
    [OPTION_PROCESS] = {"process", "PID", "only the processes with this pid or name",
                        BROWSERS | COMMAND_MAPS | COMMAND_FILES | COMMAND_WAITS, 0, true},
    [OPTION_MACHINE] = {"machine", "NAME", "only what was recorded on this machine", COMMAND_REPORT,
                        0, true},
    [OPTION_BY_MACHINE] = {"by-machine", NULL, "make each machine the top level of the tree",
                           COMMAND_REPORT, 0, true},
    [OPTION_BASE] = {"base", "FILE[@N]", "subtract a recording, or with @N a snapshot",
                     BROWSERS | COMMAND_FILES | COMMAND_WAITS, 0, true},
    [OPTION_FOCUS] = {"focus", "RE", "keep only paths with a matching frame or file", VIEWERS, 0,
                      true},
    [OPTION_IGNORE] = {"ignore", "RE", "drop paths with a matching frame or file", VIEWERS, 0,
                       true},
    [OPTION_HIDE] = {"hide", "RE", "take matching frames out, and charge their callers", VIEWERS, 0,
                     true},
    [OPTION_LINES] = {"lines", NULL, "tell frames apart by source line", VIEWERS, 0, true},
    [OPTION_WHO] = {"who", "RE", "list who touched the files that match, and how", PATH_VIEWERS, 0,
                    true},
    [OPTION_ALLOW] = {"allow", "DIR", "exit 3 if a file outside these was read or written",
                      PATH_VIEWERS, 0, true},
    [OPTION_UNDECLARED] = {"undeclared", NULL,
                           "list what make or ninja rules read but do not declare", PATH_VIEWERS, 0,
                           true},
    [OPTION_ROOT_DIR] = {"root-dir", "DIR", "show only files below DIR, and relative to it",
                         PATH_VIEWERS, 0, false},
    [OPTION_VARIABLE] = {"variable", "NAME=DIR", "write $NAME for DIR", PATH_VIEWERS, 'V', false},
    [OPTION_BLACKLIST] = {"blacklist", "RE", "leave out matching files, as if they were not there",
                          PATH_VIEWERS, 'b', false},
    [OPTION_EXPAND] = {"expand", NULL, "give no directory one row for all its files", PATH_VIEWERS,
                       0, false},
    [OPTION_NULL] = {"null", NULL, "write paths, each ended by a zero byte", PATH_VIEWERS, '0',
                     true},
    [OPTION_TARGET] = {"target", "NAME", "write a depfile for this target", PATH_VIEWERS, 0, true},
    [OPTION_CWD] = {"cwd", "DIR", "where the command of a log started", COMMAND_REPORT, 0, false},
    [OPTION_ROOT_PID] = {"root-pid", "PID", "of a log, only this process and its descendants",
                         COMMAND_REPORT, 0, false},
    [OPTION_DRIVE] = {"drive", "C:=DEVICE", "the drive letter of an NT device in an ETW log",
                      COMMAND_REPORT, 0, false},
    [OPTION_LOCAL] = {"local", NULL, "look up a log's files on this machine", COMMAND_REPORT, 0,
                      false},
    [OPTION_THREADS] = {"threads", NULL, "list how each thread spent its time",
                        COMMAND_REPORT | COMMAND_WAITS, 0, true},
    [OPTION_GOROUTINES] = {"goroutines", NULL, "list how a Go trace's goroutines spent their time",
                           COMMAND_REPORT, 0, true},
    [OPTION_GOROUTINE] = {"goroutine", "G", "of a Go trace, only this id or entry function",
                          COMMAND_REPORT, 0, false},
    [OPTION_REGION] = {"region", "NAME", "of a Go trace, only the time in these regions",
                       COMMAND_REPORT, 0, false},
    [OPTION_TASK] = {"task", "TASK", "of a Go trace, only this task, by id or name", COMMAND_REPORT,
                     0, false},
    [OPTION_FROM] = {"from", "TIME", "of a Go trace, only the time after this, such as 2s",
                     COMMAND_REPORT, 0, false},
    [OPTION_TO] = {"to", "TIME", "of a Go trace, only the time before this", COMMAND_REPORT, 0,
                   false},
    [OPTION_BINARY] = {"binary", "FILE", "the program that wrote a Go 1.5 trace", COMMAND_REPORT, 0,
                       false},
    [OPTION_SYSROOT] = {"sysroot", "DIR", "look for a profile's programs below this root",
                        COMMAND_REPORT | COMMAND_SERVE, 0, false},
    [OPTION_SYMBOL_PATH] = {"symbol-path", "DIR", "look for programs and debug files here too",
                            COMMAND_REPORT | COMMAND_SERVE, 0, false},
    [OPTION_MAPS] = {"maps", "FILE", "a copy of /proc/PID/maps, for a heap_dump",
                     COMMAND_REPORT | COMMAND_SERVE, 0, false},
    [OPTION_UNIT] = {"unit", "UNIT", "of folded stacks: count, bytes, ns, us, ms or s",
                     COMMAND_REPORT | COMMAND_SERVE, 0, false},
    [OPTION_LIMIT] = {"limit", "N", "show N rows; 0 shows all", VIEWERS | COMMAND_PS | COMMAND_MAPS,
                      0, false},
    [OPTION_FAIL_ABOVE] = {"fail-above", "N", "exit 3 if the total exceeds N, such as 100MB",
                           VIEWERS, 0, true},
    [OPTION_FORMAT] = {"format", "F", "how to write the view",
                       VIEWERS | TABLES | COMMAND_DOCTOR | COMMAND_CONFIG | COMMAND_DEVICES, 0,
                       true},
    [OPTION_LISTEN] = {"listen", "ADDR:PORT",
                       "where to listen; by default loopback, at a free port", COMMAND_SERVE, 0,
                       false},
    [OPTION_ALLOW_HOST] = {"allow-host", "NAME", "another name by which the server may be reached",
                           COMMAND_SERVE, 0, false},
    [OPTION_TOKEN_FILE] = {"token-file", "FILE",
                           "keep the token in this file, which is made if need be", COMMAND_SERVE,
                           0, false},
    [OPTION_SCRAPE_TOKEN_FILE] =
        {"scrape-token-file", "FILE",
         "the same for a token that allows only /metrics and heap profiles", COMMAND_SERVE, 0,
         false},
    [OPTION_SCRAPE_LISTEN] = {"scrape-listen", "ADDR:PORT",
                              "a second address, which serves only those", COMMAND_SERVE, 0, false},
    [OPTION_HELP] = {"help", NULL, "show this help", ~0U, 'h', false},
};

static int code_of(enum option_id option)
{
    return option_table[option].letter ? option_table[option].letter
                                       : CODE_FIRST_LONG + (int)option;
}

/* OPTION_COUNT if there is none. */
static enum option_id option_with_code(int code)
{
    enum option_id option = 0;
    while (option < OPTION_COUNT && code_of(option) != code)
        option++;
    return option;
}

static void describe_for_getopt(const struct command *command, GString *letters,
                                struct option *longs)
{
    g_string_append(letters, command->runs_program ? "+:" : "-:");
    for (enum option_id option = 0; option < OPTION_COUNT; option++) {
        const struct option_row *row = &option_table[option];
        if (!(row->commands & command->id))
            continue;
        *longs++ = (struct option){row->name, row->argument != NULL, NULL, code_of(option)};
        if (row->letter)
            g_string_append_printf(letters, "%c%s", row->letter, row->argument ? ":" : "");
    }
}

static gboolean fail_option(const struct command *command, const char *word, GError **error)
{
    g_autofree char *typed = g_strndup(word, strcspn(word, "="));
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (const struct option_row *row = option_table; row < option_table + OPTION_COUNT; row++) {
        g_autofree char *name = g_strconcat("--", row->name, NULL);
        bool applies = row->commands & command->id;
        if (g_str_equal(name, typed))
            return applies
                       ? fail(error, ERROR_USAGE, "%s takes no value", name)
                       : fail(error, ERROR_USAGE, "%s is not an option of %s", name, command->name);
        if (applies && row->help)
            g_ptr_array_add(names, g_steal_pointer(&name));
    }
    if (suggest_name(typed, names))
        return fail_unknown(error, "option", typed, names);
    return fail(error, ERROR_USAGE, "unknown option '%s'; see 'proclens %s --help'", typed,
                command->name);
}

/* Whether a word after the first operand shows that to be a process, as in `nginx --tree`. */
static bool has_attaching_option(char **words)
{
    for (; *words && !g_str_equal(*words, "--"); words++)
        if (g_str_equal(*words, "--tree") || g_str_equal(*words, "--duration") ||
            g_str_has_prefix(*words, "--duration="))
            return true;
    return false;
}

bool words_name_processes(const struct command *command, char **words)
{
    g_autoptr(GString) letters = g_string_new(NULL);
    struct option longs[OPTION_COUNT + 1] = {0};
    describe_for_getopt(command, letters, longs);
    int count = (int)g_strv_length(words), at = 1;
    bool attaches = false;
    for (int code; (code = getopt_long(count, words, letters->str, longs, NULL)) != -1;
         at = optind) {
        enum option_id option = option_with_code(code == ':' ? optopt : code);
        attaches |= option == OPTION_PID || option == OPTION_TREE || option == OPTION_DURATION;
    }
    const char *first = words[optind];
    if (!first || optind > at) /* getopt has stepped over -- */
        return attaches && !first;
    if (attaches || process_word_is_pid(first))
        return true;
    g_autofree char *program = g_find_program_in_path(first);
    return !strchr(first, '/') &&
           (has_attaching_option(words + optind) || (!program && !words[optind + 1]));
}

static gboolean parse(struct arguments *arguments, const struct command *command, char **words,
                      GError **error)
{
    g_autoptr(GString) letters = g_string_new(NULL);
    struct option longs[OPTION_COUNT + 1] = {0};
    describe_for_getopt(command, letters, longs);
    int count = (int)g_strv_length(words);
    optind = 0;
    for (int at = 1, code; (code = getopt_long(count, words, letters->str, longs, NULL)) != -1;
         at = optind) {
        enum option_id option = option_with_code(code == ':' ? optopt : code);
        if (code == CODE_OPERAND)
            g_ptr_array_add(arguments->operands, optarg);
        else if (option == OPTION_COUNT)
            return fail_option(command, words[at], error);
        else if (code == ':' || (optarg && !*optarg))
            return fail(error, ERROR_USAGE, "--%s needs a value: %s", option_table[option].name,
                        option_table[option].argument);
        else
            g_ptr_array_add(arguments->values[option], optarg ? optarg : "");
    }
    for (int i = optind; i < count; i++)
        g_ptr_array_add(arguments->operands, words[i]);
    return TRUE;
}

struct arguments *arguments_parse(const struct command *command, char **words, GError **error)
{
    OWNED(arguments) arguments = g_new(struct arguments, 1);
    for (size_t i = 0; i < OPTION_COUNT; i++)
        arguments->values[i] = g_ptr_array_new();
    arguments->names_processes = !command->runs_program;
    arguments->operands = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    return parse(arguments, command, words, error) ? g_steal_pointer(&arguments) : NULL;
}

void arguments_free(struct arguments *arguments)
{
    for (size_t i = 0; i < OPTION_COUNT; i++)
        g_ptr_array_unref(arguments->values[i]);
    g_ptr_array_unref(arguments->operands);
    g_free(arguments);
}

const char *arguments_get(const struct arguments *arguments, enum option_id option)
{
    const GPtrArray *values = arguments->values[option];
    return values->len ? values->pdata[values->len - 1] : NULL;
}

struct machine *arguments_machine(const struct arguments *arguments, GError **error)
{
    return machine_connect(arguments_get(arguments, OPTION_HOST), error);
}

GPtrArray *arguments_processes(const struct arguments *arguments)
{
    GPtrArray *words = g_ptr_array_new();
    g_ptr_array_extend(words, arguments->values[OPTION_PID], NULL, NULL);
    g_ptr_array_extend(words, arguments->operands, NULL, NULL);
    return words;
}

gboolean option_parse_amount(enum option_id option, const char *text, enum unit unit,
                             int64_t *value, GError **error)
{
    if (unit_parse(unit, text, value, error))
        return TRUE;
    g_prefix_error(error, "--%s: ", option_table[option].name);
    return FALSE;
}

gboolean arguments_read_series(const struct arguments *arguments, int64_t *interval, int64_t *count,
                               GError **error)
{
    const char *every = arguments_get(arguments, OPTION_EVERY) ?: "1s";
    const char *times = arguments_get(arguments, OPTION_TIMES);
    if (!option_parse_amount(OPTION_EVERY, every, UNIT_NANOSECONDS, interval, error))
        return FALSE;
    if (*interval < 10 * MILLISECOND || *interval > INT64_MAX / 2)
        return fail(error, ERROR_USAGE, "--every: %s is out of range; the least is 10ms", every);
    return !times || g_ascii_string_to_signed(times, 10, 1, INT64_MAX, count, NULL) ||
           fail(error, ERROR_USAGE, "--count: '%s' is not a number from 1", times);
}
