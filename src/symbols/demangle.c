#include "symbols/demangle.h"

#include <glib.h>
#include <libiberty/demangle.h>
#include <pthread.h>

#include "symbols/time_limit.h"

/* Back references let a short symbol stand for exponentially much text, or work. */
#define LONGEST_SYMBOL (1 << 20)
#define LONGEST_NAME (4 << 20)
#define LONGEST_UNTIMED_SYMBOL 128
#define TIME_LIMIT_MILLISECONDS 250
#define MOST_D_BACK_REFERENCES 32

/* libiberty keeps its tree on the stack, and recurses as deep as the name nests. */
#define LONGEST_SYMBOL_ON_OWN_STACK 1024
#define STACK_BASE (4 << 20)
#define STACK_PER_SYMBOL_BYTE 512

static const char *const clone_suffixes[] = {
    ".cold", ".isra",       ".constprop", ".part",        ".lto_priv",
    ".llvm", ".localalias", ".__uniq",    ".specialized", ".clone",
};

struct demangling {
    const char *symbol;
    char *name; /* of `capacity` bytes, so that output needs no allocator and can be interrupted */
    size_t length, capacity;
    bool succeeded;
};

bool is_mangled(const char *symbol)
{
    return symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R' ||
                                (symbol[1] == 'D' && g_ascii_isdigit(symbol[2])));
}

/* The length of the first `length` bytes without a last suffix such as `.cold` or `.isra.0`. */
static size_t without_clone_suffix(const char *symbol, size_t length)
{
    size_t end = length;
    while (end && g_ascii_isdigit(symbol[end - 1]))
        end--;
    bool numbered = end && end < length && symbol[end - 1] == '.';
    end = numbered ? end - 1 : length;
    for (size_t i = 0; i < G_N_ELEMENTS(clone_suffixes); i++) {
        const char *suffix = clone_suffixes[i];
        size_t size = strlen(suffix);
        if (size < end && memcmp(symbol + end - size, suffix, size) == 0 &&
            (numbered || g_str_equal(suffix, ".cold") || g_str_equal(suffix, ".localalias")))
            return end - size;
    }
    return length;
}

static char *without_suffixes(const char *symbol)
{
    size_t length = strcspn(symbol, "@") ?: strlen(symbol);
    for (size_t shorter; (shorter = without_clone_suffix(symbol, length)) < length;)
        length = shorter;
    return g_strndup(symbol, length);
}

/* Cuts `(int) const` from the end, for the kinds of name where libiberty always prints it. */
static void cut_parameters(char *name)
{
    char *at = strrchr(name, ')');
    if (!at || at[1 + strspn(at + 1, " &abcdefghijklmnopqrstuvwxyz")])
        return;
    for (int depth = 0; at > name; at--) {
        depth += (*at == ')') - (*at == '(');
        if (depth == 0) {
            *at = '\0';
            return;
        }
    }
}

static void append(const char *text, size_t length, void *context)
{
    struct demangling *work = context;
    if (work->length + length <= work->capacity)
        memcpy(work->name + work->length, text, length);
    work->length += length;
    if (work->length > LONGEST_NAME)
        time_limit_give_up();
}

/* Rust's legacy names are valid C++ names too, which end with a hash of 17 letters from `h`. */
static void demangle_rust_or_cpp(void *context)
{
    struct demangling *work = context;
    work->length = 0;
    work->succeeded = (work->symbol[1] == 'R' || strstr(work->symbol, "17h")) &&
                      rust_demangle_callback(work->symbol, 0, append, work);
    if (work->succeeded)
        return;
    work->length = 0;
    work->succeeded = cplus_demangle_v3_callback(work->symbol, DMGL_NO_RECURSE_LIMIT, append, work);
}

static char *demangle_within_limits(const char *symbol)
{
    size_t length = strlen(symbol);
    unsigned limit = length > LONGEST_UNTIMED_SYMBOL ? TIME_LIMIT_MILLISECONDS : 0;
    struct demangling work = {.symbol = symbol, .length = 4 * length + 256};
    while (work.length > work.capacity) {
        work.capacity = work.length;
        work.name = g_realloc(work.name, work.capacity + 1);
        if (!time_limit_run(limit, demangle_rust_or_cpp, &work) || !work.succeeded) {
            g_free(work.name);
            return NULL;
        }
    }
    work.name[work.length] = '\0';
    if (g_str_has_prefix(symbol, "_ZT") || g_str_has_prefix(symbol, "_ZGT"))
        cut_parameters(work.name);
    return g_realloc(work.name, work.length + 1);
}

/* This demangler allocates as it goes, so it cannot be interrupted: its input is limited. */
static char *demangle_d(const char *symbol)
{
    unsigned references = 0;
    for (const char *at = symbol; (at = strchr(at, 'Q')); at++)
        references++;
    char *name = references <= MOST_D_BACK_REFERENCES ? dlang_demangle(symbol, DMGL_DLANG) : NULL;
    if (name)
        cut_parameters(name);
    return name;
}

static void *demangle_any(void *argument)
{
    const char *symbol = argument;
    return symbol[1] == 'D' ? demangle_d(symbol) : demangle_within_limits(symbol);
}

static char *demangle_on_large_stack(char *symbol, size_t length)
{
    void *name = NULL;
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BASE + STACK_PER_SYMBOL_BYTE * length);
    if (pthread_create(&thread, &attributes, demangle_any, symbol) == 0)
        pthread_join(thread, &name);
    pthread_attr_destroy(&attributes);
    return name;
}

char *demangle(const char *symbol)
{
    g_autofree char *bare = without_suffixes(symbol);
    size_t length = strlen(bare);
    char *name = NULL;
    if (is_mangled(bare) && length <= LONGEST_SYMBOL)
        name = length <= LONGEST_SYMBOL_ON_OWN_STACK ? demangle_any(bare)
                                                     : demangle_on_large_stack(bare, length);
    return name ?: g_steal_pointer(&bare);
}
