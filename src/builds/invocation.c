#include "builds/invocation.h"

#include <getopt.h>
#include <string.h>

#include "base/text.h"

#define PLAIN_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.,+-/@"

/* The long options that matter here, and those whose argument could be taken for a goal. */
static const struct option long_options[] = {
    {"directory", required_argument, NULL, 'C'},
    {"file", required_argument, NULL, 'f'},
    {"makefile", required_argument, NULL, 'f'},
    {"include-dir", required_argument, NULL, 'I'},
    {"eval", required_argument, NULL, 'E'},
    {"old-file", required_argument, NULL, 'o'},
    {"assume-old", required_argument, NULL, 'o'},
    {"what-if", required_argument, NULL, 'W'},
    {"new-file", required_argument, NULL, 'W'},
    {"assume-new", required_argument, NULL, 'W'},
    {"jobs", optional_argument, NULL, 'j'},
    {"load-average", optional_argument, NULL, 'l'},
    {"environment-overrides", no_argument, NULL, 'e'},
    {"no-builtin-rules", no_argument, NULL, 'r'},
    {"no-builtin-variables", no_argument, NULL, 'R'},
    {"dry-run", no_argument, NULL, 'n'},
    {"just-print", no_argument, NULL, 'n'},
    {"question", no_argument, NULL, 'q'},
    {"version", no_argument, NULL, 'h'},
    {"help", no_argument, NULL, 'h'},
    {0},
};

static const struct {
    const char *names[3];
    const char *letters;   /* for getopt */
    const char *questions; /* the options with which it builds nothing */
    const char *file_pattern;
} tools[] = {
    [TOOL_MAKE] = {{"make", "gmake"},
                   "-:C:f:I:E:o:W:j::l::O::erRnqtvh",
                   "nqtvh",
                   "^((GNU)?[Mm]akefile.*|.*\\.(mk|mak|make))$"},
    [TOOL_NINJA] = {{"ninja", "ninja-build"}, "-:C:f:j:k:l:d:w:t:nh", "nth", "\\.ninja$"},
};

const char *invocation_program(const struct invocation *invocation)
{
    return tools[invocation->tool].names[0];
}

static bool is_plain(const char *word)
{
    return word[0] != '-' && !word[strspn(word, PLAIN_CHARACTERS)];
}

static bool is_file(const struct invocation *invocation, const char *name)
{
    g_autofree char *path = g_canonicalize_filename(name, invocation->directory);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

bool invocation_lacks_file(const struct invocation *invocation)
{
    for (size_t i = 0; i < invocation->files->len; i++)
        if (!is_file(invocation, invocation->files->pdata[i]))
            return true;
    return false;
}

/* A makefile may run a variable's value in $(shell), or include the file that it names. */
static bool is_inert(const struct invocation *invocation, const char *assignment)
{
    const char *value = strchr(assignment, '=') + 1;
    g_autofree char *program = g_find_program_in_path(value);
    return g_regex_match_simple("^(?!LD_|(BASH_)?ENV\\b|\\w*PATH\\b)\\w+[:+?]?=", assignment, 0,
                                0) &&
           is_plain(value) && !program && !is_file(invocation, value);
}

static void add_variable(struct invocation *invocation, const char *assignment, bool is_trusted)
{
    /* These would undo what keeps make from running recipes, and do not bear on prerequisites. */
    if (g_regex_match_simple("^\\s*(\\.?SHELL(FLAGS)?|(GNU)?MAKE(FLAGS|FILES)?|MFLAGS)\\b",
                             assignment, G_REGEX_RAW, 0))
        return;
    bool is_safe = is_trusted || (g_str_is_ascii(assignment) && is_inert(invocation, assignment));
    g_ptr_array_add(is_safe ? invocation->variables : invocation->omitted, g_strdup(assignment));
}

static void refuse(struct invocation *invocation, const char *word, const char *reason)
{
    if (!invocation->refusal)
        invocation->refusal = g_strdup_printf("'%s' %s", word, reason);
}

static void add_operand(struct invocation *invocation, const char *word, bool is_trusted)
{
    if (invocation->tool == TOOL_MAKE && strchr(word, '='))
        add_variable(invocation, word, is_trusted);
    else if (word[0] == '-' || !(is_trusted || is_plain(word)))
        refuse(invocation, word, "is not a plain goal");
    else
        g_ptr_array_add(invocation->goals, g_strdup(word));
}

static void add_file(struct invocation *invocation, const char *name, bool is_trusted)
{
    const char *pattern = tools[invocation->tool].file_pattern;
    if (g_str_equal(name, "-"))
        refuse(invocation, "-f -", "reads what is no longer there");
    else if (!is_trusted && !g_regex_match_simple(pattern, text_base_name(name), G_REGEX_RAW, 0))
        refuse(invocation, name, "is not named like a build file");
    g_ptr_array_add(invocation->files, g_strdup(name));
}

static void add_option(struct invocation *invocation, int letter, const char *value,
                       bool is_trusted)
{
    if (letter == 'C') {
        g_autofree char *before = invocation->directory;
        invocation->directory = g_build_filename(value[0] == '/' ? "/" : before, value, NULL);
    } else if (letter == 'f') {
        add_file(invocation, value, is_trusted);
    } else if (letter == 'E' && !is_trusted) {
        g_ptr_array_add(invocation->omitted, g_strconcat("--eval=", value, NULL));
    } else if (strchr("EIerR", letter) && (!value || *value)) {
        g_ptr_array_add(invocation->options, g_strdup_printf("-%c%s", letter, value ? value : ""));
    }
}

/* In `make -j 4`, the number belongs to the option. */
static bool is_count_of(int letter, const char *next)
{
    return (letter == 'j' || letter == 'l') && !optarg && next && g_ascii_isdigit(*next) &&
           !next[strspn(next, G_CSET_DIGITS ".")];
}

/* Returns whether the command builds anything. */
static bool read_arguments(struct invocation *invocation, char **words, bool is_trusted)
{
    g_autoptr(GPtrArray) operands = g_ptr_array_new();
    int count = (int)g_strv_length(words);
    const char *letters = tools[invocation->tool].letters;
    optind = 0;
    for (int letter; (letter = getopt_long(count, words, letters, long_options, NULL)) != -1;) {
        if (strchr(tools[invocation->tool].questions, letter))
            return false;
        if (letter == 1)
            g_ptr_array_add(operands, optarg);
        else if (is_count_of(letter, words[optind]))
            optind++;
        else
            add_option(invocation, letter, optarg, is_trusted);
    }
    while (optind < count)
        g_ptr_array_add(operands, words[optind++]);
    for (size_t i = 0; i < operands->len; i++)
        add_operand(invocation, operands->pdata[i], is_trusted);
    return true;
}

static bool find_tool(const struct image *image, enum tool *tool)
{
    if (!image->arguments || !image->arguments[0])
        return false;
    bool has_executable = image->executable && *image->executable;
    const char *name = text_base_name(has_executable ? image->executable : image->arguments[0]);
    for (*tool = 0; *tool < G_N_ELEMENTS(tools); ++*tool)
        if (g_strv_contains(tools[*tool].names, name))
            return true;
    return false;
}

static void inherit(GPtrArray *words, const GPtrArray *from)
{
    for (size_t i = 0; i < from->len; i++)
        g_ptr_array_add(words, g_strdup(from->pdata[i]));
}

struct invocation *invocation_new(const struct image *image, const struct invocation *parent,
                                  bool is_trusted)
{
    enum tool tool;
    if (!find_tool(image, &tool))
        return NULL;
    bool has_directory = image->directory && image->directory[0] == '/';
    OWNED(invocation) invocation = g_new(struct invocation, 1);
    *invocation = (struct invocation){
        .tool = tool,
        .start = g_strdup(has_directory ? image->directory : "/"),
        .directory = g_strdup(has_directory ? image->directory : "/"),
        .files = g_ptr_array_new_with_free_func(g_free),
        .goals = g_ptr_array_new_with_free_func(g_free),
        .options = g_ptr_array_new_with_free_func(g_free),
        .variables = g_ptr_array_new_with_free_func(g_free),
        .omitted = g_ptr_array_new_with_free_func(g_free),
        .refusal = has_directory ? NULL : g_strdup("its directory is not known"),
    };
    if (parent && tool == TOOL_MAKE) {
        inherit(invocation->options, parent->options);
        inherit(invocation->variables, parent->variables);
    }
    return read_arguments(invocation, image->arguments, is_trusted) ? g_steal_pointer(&invocation)
                                                                    : NULL;
}

void invocation_free(struct invocation *invocation)
{
    g_free(invocation->start);
    g_free(invocation->directory);
    g_free(invocation->refusal);
    g_ptr_array_unref(invocation->files);
    g_ptr_array_unref(invocation->goals);
    g_ptr_array_unref(invocation->options);
    g_ptr_array_unref(invocation->variables);
    g_ptr_array_unref(invocation->omitted);
    g_free(invocation);
}
