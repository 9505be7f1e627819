#include "profile/roles.h"

#include <stdbool.h>
#include <string.h>

#include "base/text.h"

/* Each list ends with NULL. */

static const char *const system_module_prefixes[] = {
    "libc.so",    "libc-2.",      "libc.musl",   "ld-linux",    "ld-musl",     "ld-2.",
    "libpthread", "libdl.so",     "libdl-2.",    "libgcc_s.",   "libstdc++.",  "libc++.",
    "libc++abi.", "libglib-2.0.", "libjemalloc", "libtcmalloc", "libmimalloc", NULL,
};

static const char *const system_file_parts[] = {
    "/include/c++/", "/rustc/", "/rustlib/src/rust/library/", "/rust/deps/", NULL,
};

static const char *const system_name_prefixes[] = {
    "std::",    "__gnu_cxx::", "__cxa_",  "__cxxabiv1::", "__libc_",     "__GI_",        "alloc::",
    "<alloc::", "core::",      "<core::", "<std::",       "hashbrown::", "<hashbrown::", NULL,
};

/* Regular expressions for the start of a name. */
/* NOLINTBEGIN(bugprone-suspicious-missing-comma) */
static const char *const wrapper_patterns[] = {
    /* The general rule: an allocator's name, among words that say how and never what for. */
    "(?i:(?:\\w+::)*_*(?:(?:[xzegsn]|ck|my|try|safe|checked|must|raw|mem|sys|aligned|wrap|real)_*)*"
    "(?:(?:m|c|re|z)alloc|memalign|strn?dup|memdup)"
    "(?:_*(?:[0nfz]|array|zero|aligned|usable|or|die|fail|safe|checked|internal|impl|wrapper))*$)",
    /* C++ */
    "(?:.*::)?operator new",
    "[^(]*(?i:allocator)\\w*(?:<.*>)?::(?:(?:do_)?(?i:(?:re)?allocate)\\w*|StartNewSlab)(?:<.*>)?$",
    "llvm::(?:allocate_buffer|SmallVector|SmallPtrSetImpl|DenseMap|StringMap|FoldingSetBase::)",
    "clang::ASTContext::Allocate",
    /* Rust */
    "(?:__rustc::)?__(?:rust|rdl|rg)_(?:re)?alloc",
    "<[^<]* as (?:core::alloc|alloc)::",
    /* Python */
    "_?Py(?:Mem_|Arena_Malloc|Type_(?:GenericAlloc|AllocNoTrack))",
    "_?PyObject_(?:GC_)?(?:Malloc|Calloc|Realloc|Alloc|New|NewVar|Resize|Arena\\w+)$",
    /* SQLite */
    "sqlite3(?:_|Db|Mem|Page)?(?i:malloc|realloc|StrN?Dup)",
    "(?:mallocWithAlarm|db(?:MallocRaw|Realloc)Finish)$",
    /* Libraries and runtimes that put their own name before the allocator's. */
    "(?:CRYPTO|OPENSSL|av|av_fast|uv_|je|tc|mi|ngx|apr|curl|ZSTD|objspace|ruby|ruby_sized|Perl|"
    "luaM)"
    "_(?:x|p|safesys)?(?:(?:m|c|re|z)?alloc|strn?dup)[0-9z_]?$",
    "(?:_objalloc|bfd|ggc|ggc_internal|ggc_internal_cleared)_(?:m|z|zm|re)?alloc$",
    "(?:g_slice_alloc0?|g_strdup_v?printf|xv?asprintf|_obstack_\\w+|(?:Mem|Raw)Alloc)$",
    NULL,
};
/* NOLINTEND(bugprone-suspicious-missing-comma) */

/* The first parts of the import paths in Go's standard library, each between spaces. */
static const char go_library_roots[] =
    " archive bufio bytes cmp compress container context crypto database debug embed encoding"
    " errors expvar flag fmt go hash html image index internal io iter log maps math mime net os"
    " path plugin reflect regexp runtime slices sort strconv strings structs sync syscall testing"
    " text time unicode unique vendor weak ";

static const char *const go_primitive_prefixes[] = {
    "runtime.", "runtime/", "internal/", "sync.", "sync/",  "syscall.",
    "time.",    "os.",      "net.",      "io.",   "bufio.", "golang.org/x/sys/",
    NULL,
};

struct roles {
    GRegex *wrappers;
    GHashTable *by_name; /* keyed by the address of a name: a function has many frames */
};

struct roles *roles_new(void)
{
    g_autofree char *pattern = g_strjoinv("|", (char **)wrapper_patterns);
    struct roles *roles = g_new(struct roles, 1);
    *roles = (struct roles){g_regex_new(pattern, G_REGEX_RAW | G_REGEX_ANCHORED, 0, NULL),
                            g_hash_table_new(NULL, NULL)};
    return roles;
}

void roles_free(struct roles *roles)
{
    g_regex_unref(roles->wrappers);
    g_hash_table_unref(roles->by_name);
    g_free(roles);
}

gboolean has_any_prefix(const char *text, const char *const *prefixes)
{
    while (*prefixes && !g_str_has_prefix(text, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}

gboolean is_system_module(const char *path)
{
    return has_any_prefix(text_base_name(path), system_module_prefixes);
}

static gboolean is_system_file(const char *path)
{
    const char *const *part = system_file_parts;
    while (*part && !strstr(path, *part))
        part++;
    return *part != NULL;
}

static gboolean is_system_name(const char *name)
{
    return has_any_prefix(name, system_name_prefixes) || g_str_equal(name, "_start");
}

gboolean is_system_code(const char *name, const char *module, const char *file)
{
    return is_system_module(module) || is_system_name(name) || is_system_file(file);
}

static enum role judge_name(struct roles *roles, const char *name)
{
    enum role role = GPOINTER_TO_INT(g_hash_table_lookup(roles->by_name, name));
    if (role)
        return role;
    if (is_system_name(name))
        role = ROLE_SYSTEM;
    else
        role = g_regex_match(roles->wrappers, name, 0, NULL) ? ROLE_WRAPPER : ROLE_OWN;
    g_hash_table_insert(roles->by_name, (void *)name, GINT_TO_POINTER(role));
    return role;
}

enum role roles_judge(struct roles *roles, const struct frames *frames, uint32_t index)
{
    const struct frame *frame = frames_get(frames, index);
    if (frame->kind == FRAME_LABEL)
        return ROLE_SYSTEM;
    enum role role = frame->kind == FRAME_ADDRESS
                         ? ROLE_UNNAMED
                         : judge_name(roles, frames_string(frames, frame->name));
    if (role != ROLE_WRAPPER &&
        (is_system_module(frames_string(frames, frames_module(frames, frame->module)->path)) ||
         is_system_file(frames_string(frames, frame->file))))
        return ROLE_SYSTEM;
    return role;
}

enum script_layer roles_script_layer(const char *attributes, const char *file)
{
    if (!g_str_equal(attributes, FUNCTION_OF_SCRIPT))
        return SCRIPT_NONE;
    /* A whole program may be installed as a package, so packages count as its own. */
    bool is_in_python = (strstr(file, "/lib/python3") || strstr(file, "/lib64/python3")) &&
                        !strstr(file, "-packages/");
    return is_in_python || g_str_has_prefix(file, "<frozen ") || g_str_has_prefix(file, "node:")
               ? SCRIPT_LIBRARY
               : SCRIPT_OWN;
}

static bool is_in_go_library(const char *name)
{
    /* In "go.uber.org/zap.New", the first dot is in a host's name. */
    size_t before_receiver = strcspn(name, "([");
    const char *slash = memchr(name, '/', before_receiver);
    size_t length = slash ? (size_t)(slash - name) : strcspn(name, ".");
    char root[16];
    if (length + 3 > sizeof root)
        return false;
    g_snprintf(root, sizeof root, " %.*s ", (int)length, name);
    return strstr(go_library_roots, root) != NULL;
}

enum go_layer roles_go_layer(const char *name, const char *file)
{
    if (g_str_has_suffix(file, "_test.go"))
        return GO_OWN;
    if (has_any_prefix(name, go_primitive_prefixes))
        return GO_PRIMITIVE;
    return is_in_go_library(name) ? GO_LIBRARY : GO_OWN;
}
