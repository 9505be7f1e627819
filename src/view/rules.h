/* Rules sort mappings or call stacks into a tree of buckets. docs/rules.md has the file format. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "view/literal.h"

enum {
    RULES_LARGEST_FILE = 1 << 20,
    RULES_MOST = 4096,
    RULES_LONGEST_LIST = 255,
};

#define RULES_ROOT "Total"
#define RULES_OTHER "-other"

enum rule_subject {
    SUBJECT_MAPPINGS,
    SUBJECT_STACKS,
    SUBJECT_COUNT,
};

enum rule_key {
    KEY_MMAP_FILE,
    KEY_MMAP_PROT,
    KEY_SOURCE_PATH,
    KEY_STACKTRACE,
};

struct rule_pattern {
    GRegex *regex; /* anchored, so that PCRE's limit on steps covers the whole search */
    struct text_position position;
};

/* It holds if its patterns match distinct frames of a path, in order from the leaf. */
struct rule_filter {
    enum rule_key key;
    uint32_t first_pattern, pattern_count;
};

struct rule {
    char *name;
    uint32_t parent;
    bool has_children;
    uint32_t filter_count;
    struct rule_filter filters[2];
};

struct rule_tree {
    GArray *rules;    /* of struct rule, depth first in the file's order; 0 is the root */
    GArray *patterns; /* of struct rule_pattern */
};

struct rules {
    char *name;
    char *digest; /* of their text; NULL for built-in ones, which the name tells apart */
    struct rule_tree *trees[SUBJECT_COUNT]; /* NULL where the rules do not apply */
    /* If above 0, stacks go by source directory, and this is the least share that gets a bucket. */
    double heuristic_share;
};

struct builtin_rules {
    const char *name;
    const char *texts[SUBJECT_COUNT];
    double heuristic_share;
};

/* It ends with a row whose name is NULL. */
extern const struct builtin_rules builtin_rules[];

/* The row of that name, or NULL. */
const struct builtin_rules *rules_find_builtin(const char *name);

/*
 * `name` is that of built-in rules, or else a path, or else that of one of the user's rule files. A
 * mistake in the rules is an ERROR_USAGE.
 */
struct rules *rules_load(const char *name, GError **error);
/* The same for a name from a request, which is never a path. */
struct rules *rules_load_named(const char *name, GError **error);
struct rules *rules_parse(const char *name, const char *bytes, size_t size, GError **error);
void rules_free(struct rules *rules);
DEFINE_OWNED(rules)

/* What the paths of a profile are to rules. */
enum rule_subject rules_subject_of(const char *profile);
bool rules_apply_to(const struct rules *rules, const char *profile);
