#include "heap/leaks/own_suppressions.h"

#include <unistd.h>

#include "base/cursor.h"

#define LONGEST_FUNCTION 32
#define LONGEST_TEXT (1 << 20)

/* 0 if the executable has none. */
static uint64_t find_function(const struct heap_tap *tap)
{
    int state_fd = tap->image->state_fd;
    uint32_t count = heap_read_count(state_fd, HEAP_MODULES);
    g_autofree struct heap_module *modules = g_new0(struct heap_module, count);
    heap_read_table(state_fd, HEAP_MODULES, count, modules);
    for (size_t i = 1; i < count; i++) {
        if (modules[i].role != HEAP_MODULE_EXECUTABLE)
            continue;
        struct binary *binary = binaries_find(tap->namer->binaries, tap->image, &modules[i]);
        uint64_t address = binary ? binary_find_symbol(binary, "__lsan_default_suppressions") : 0;
        return address ? address + modules[i].bias : 0;
    }
    return 0;
}

static bool takes(struct cursor *code, const char *bytes)
{
    struct cursor rest = *code;
    const uint8_t *taken = cursor_take(&rest, strlen(bytes));
    if (!taken || memcmp(taken, bytes, strlen(bytes)) != 0)
        return false;
    *code = rest;
    return true;
}

/* Knows what gcc and clang make of such a function for x86-64. 0 for anything else. */
static uint64_t find_result(int memory_fd, uint64_t function)
{
    uint8_t bytes[LONGEST_FUNCTION] = {0};
    if (pread(memory_fd, bytes, sizeof bytes, (off_t)function) <= 0)
        return 0;
    struct cursor code = cursor_over(bytes, sizeof bytes);
    takes(&code, "\xf3\x0f\x1e\xfa"); /* endbr64 */
    takes(&code, "\x55\x48\x89\xe5"); /* push %rbp; mov %rsp,%rbp */
    uint64_t result = 0;
    bool is_load = takes(&code, "\x48\x8b\x05");   /* mov OFFSET(%rip),%rax */
    if (is_load || takes(&code, "\x48\x8d\x05")) { /* lea OFFSET(%rip),%rax */
        result = (uint64_t)cursor_signed(&code, 4);
        result += function + sizeof bytes - cursor_left(&code);
    } else if (takes(&code, "\xb8")) { /* mov $ADDRESS,%eax */
        result = cursor_unsigned(&code, 4);
    } else if (takes(&code, "\x48\xb8")) { /* movabs $ADDRESS,%rax */
        result = cursor_unsigned(&code, 8);
    }
    if (is_load && pread(memory_fd, &result, sizeof result, (off_t)result) != sizeof result)
        return 0;
    takes(&code, "\x5d");                     /* pop %rbp */
    return takes(&code, "\xc3") ? result : 0; /* ret */
}

static char *read_text(int memory_fd, uint64_t address)
{
    g_autoptr(GString) text = g_string_new(NULL);
    char piece[256];
    while (text->len < LONGEST_TEXT) {
        ssize_t size = pread(memory_fd, piece, sizeof piece, (off_t)(address + text->len));
        if (size <= 0)
            break;
        g_string_append_len(text, piece, size);
        if (memchr(piece, '\0', (size_t)size))
            return g_strdup(text->str);
    }
    return NULL;
}

char *own_suppressions_read(const struct still *still, const struct heap_tap *tap,
                            bool *is_unreadable)
{
    uint64_t function = find_function(tap);
    uint64_t address = function ? find_result(still->memory.memory_fd, function) : 0;
    char *text = address ? read_text(still->memory.memory_fd, address) : NULL;
    *is_unreadable = function && !text;
    return text;
}
