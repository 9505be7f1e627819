#include "symbols/demangle.h"

#include <glib.h>
#include <pthread.h>

#include "symbols/bounded_text.h"
#include "symbols/deep_name.h"

#define LONGEST_SYMBOL (1 << 20)
#define MOST_D_BACK_REFERENCES 32

/* libiberty keeps its tree on the stack, and recurses as deep as the name nests. */
#define LONGEST_SYMBOL_ON_OWN_STACK 1024
#define STACK_BASE (4 << 20)
#define STACK_PER_SYMBOL_BYTE 512

static const char *const clone_suffixes[] = {
    ".cold", ".isra",       ".constprop", ".part",        ".lto_priv",
    ".llvm", ".localalias", ".__uniq",    ".specialized", ".clone",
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

static int print_rust(const void *symbol, demangle_callbackref print, void *context)
{
    return rust_demangle_callback(symbol, 0, print, context);
}

static int print_cpp(const void *symbol, demangle_callbackref print, void *context)
{
    return cplus_demangle_v3_callback(symbol, DMGL_NO_RECURSE_LIMIT, print, context);
}

/* Rust's legacy names are valid C++ names too, which end with a hash of 17 letters from `h`. */
static char *demangle_rust(const char *symbol)
{
    bool exceeded;
    if (symbol[1] != 'R' && !strstr(symbol, "17h"))
        return NULL;
    return bounded_text(print_rust, symbol, strlen(symbol), &exceeded);
}

static char *demangle_cpp(const char *symbol)
{
    bool exceeded;
    char *name = bounded_text(print_cpp, symbol, strlen(symbol), &exceeded);
    if (!name && !exceeded)
        name = deep_name_demangle(symbol);
    if (name && (g_str_has_prefix(symbol, "_ZT") || g_str_has_prefix(symbol, "_ZGT")))
        cut_parameters(name);
    return name;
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
    return symbol[1] == 'D' ? demangle_d(symbol) : demangle_rust(symbol) ?: demangle_cpp(symbol);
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
