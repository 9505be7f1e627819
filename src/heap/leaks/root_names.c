#include "heap/leaks/root_names.h"

#include "base/text.h"
#include "heap/leaks/dead_memory.h"
#include "machine/process.h"

#define CONTROL_BLOCK 2560 /* glibc's, with the first values of pthread_setspecific */
#define LARGEST_STATIC_TLS ((uint64_t)16 << 20)
#define MOST_TLS_MODULES 256

struct thread_area {
    struct page_run stack, tls;
    uint32_t stack_frame, tls_frame;
};

struct root_names {
    const struct still *still;
    const struct heap_tap *tap;
    struct thread_area *areas; /* for each thread */
    GArray *modules;           /* of struct heap_module */
    GHashTable *frames;        /* by name */
    /* Of the mapping that was last asked about. */
    const struct mapping *mapping, *file;
    struct binary *binary;
    uint64_t bias;
};

/* The second word of a control block points to a table that has the place of each file's TLS. */
static uint64_t find_tls_start(const struct still *still, const struct still_thread *thread)
{
    uint64_t table, start = thread->thread_pointer, entries[MOST_TLS_MODULES][2];
    memory_read(&still->memory, start + sizeof table, &table, sizeof table);
    memory_read(&still->memory, table - sizeof entries[0], entries, sizeof entries);
    for (size_t i = 2; i < MOST_TLS_MODULES && i - 2 < entries[0][0]; i++)
        if (thread->thread_pointer - entries[i][0] < LARGEST_STATIC_TLS && !entries[i][1])
            start = MIN(start, entries[i][0]);
    return start;
}

struct root_names *root_names_new(const struct still *still, const struct heap_tap *tap)
{
    struct root_names *names = g_new(struct root_names, 1);
    *names =
        (struct root_names){still, tap, g_new0(struct thread_area, still->threads->len),
                            g_array_new(FALSE, FALSE, sizeof(struct heap_module)),
                            .frames = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    int state_fd = tap->image->state_fd;
    g_array_set_size(names->modules, heap_read_count(state_fd, HEAP_MODULES));
    heap_read_table(state_fd, HEAP_MODULES, names->modules->len, names->modules->data);
    for (size_t i = 0; i < still->threads->len; i++) {
        const struct still_thread *thread = &g_array_index(still->threads, struct still_thread, i);
        const struct mapping *stack = mappings_find(still->target->mappings, thread->stack);
        struct thread_area *area = &names->areas[i];
        area->tls = (struct page_run){find_tls_start(still, thread),
                                      thread->thread_pointer + CONTROL_BLOCK};
        area->stack = (struct page_run){thread->stack, stack ? stack->end : 0};
        if (area->tls.start > thread->stack)
            area->stack.end = MIN(area->stack.end, area->tls.start);
    }
    return names;
}

void root_names_free(struct root_names *names)
{
    g_free(names->areas);
    g_array_unref(names->modules);
    g_hash_table_unref(names->frames);
    g_free(names);
}

/* Takes over the name. */
static uint32_t frame_named(struct root_names *names, enum frame_kind kind, char *name)
{
    struct frames *frames = names->tap->namer->frames;
    uint32_t frame = GPOINTER_TO_UINT(g_hash_table_lookup(names->frames, name))
                         ?: frames_add(frames, (struct frame){.kind = kind,
                                                              .name = frames_intern(frames, name)});
    g_hash_table_insert(names->frames, name, GUINT_TO_POINTER(frame));
    return frame;
}

uint32_t root_names_label(struct root_names *names, const char *label)
{
    return frame_named(names, FRAME_LABEL, g_strdup(label));
}

static uint32_t thread_frame(struct root_names *names, size_t index, enum root_kind kind)
{
    uint32_t *frame =
        kind == ROOT_TLS ? &names->areas[index].tls_frame : &names->areas[index].stack_frame;
    if (*frame)
        return *frame;
    g_autofree char *thread = process_describe_thread(
        names->still->target->process_fd,
        g_array_index(names->still->threads, struct still_thread, index).tid);
    return *frame =
               frame_named(names, FRAME_LABEL,
                           g_strdup_printf("%s of %s", kind == ROOT_TLS ? "TLS" : "stack", thread));
}

uint32_t root_names_stack_frame(struct root_names *names, const struct still_thread *thread)
{
    return thread_frame(names, thread - (const struct still_thread *)names->still->threads->data,
                        ROOT_STACK);
}

/* A file's .bss goes on in the anonymous mapping after its data. */
static void enter_mapping(struct root_names *names, const struct mapping *mapping)
{
    const GArray *mappings = names->still->target->mappings;
    const struct mapping *file =
        mapping->inode ? mapping : mappings_find(mappings, mapping->start - 1);
    names->mapping = mapping;
    names->binary = NULL;
    names->file = file && file->inode && file->protection[3] == 'p' &&
                          (file == mapping || file->protection[1] == 'w')
                      ? file
                      : NULL;
    for (size_t i = 1; names->file && i < names->modules->len; i++) {
        const struct heap_module *module = &g_array_index(names->modules, struct heap_module, i);
        const struct mapping *first = mappings_find(mappings, module->start);
        if (module->unloaded || !first || first->inode != file->inode || first > file)
            continue;
        names->binary = binaries_find(names->tap->namer->binaries, names->tap->image, module);
        names->bias = module->bias;
    }
}

static uint32_t file_frame(struct root_names *names, uint64_t address, enum root_kind kind)
{
    const struct mapping *mapping = names->mapping;
    if (!mapping || address < mapping->start || address >= mapping->end) {
        if (!(mapping = mappings_find(names->still->target->mappings, address)))
            return 0;
        enter_mapping(names, mapping);
    }
    if (!names->file || dead_memory_own_range(names->tap, address))
        return 0;
    if (kind == ROOT_DATA)
        return g_str_equal(mapping->name, "[heap]")
                   ? 0
                   : frame_named(names, FRAME_LABEL,
                                 g_strconcat("data of ", text_base_name(names->file->name), NULL));
    uint64_t offset;
    char *name =
        names->binary ? binary_name_variable(names->binary, address - names->bias, &offset) : NULL;
    return name ? frame_named(names, FRAME_SYMBOL, name) : 0;
}

uint32_t root_names_frame(struct root_names *names, uint64_t address, enum root_kind kind)
{
    if (kind == ROOT_UNTRACKED)
        return root_names_label(names, "untracked memory");
    if (kind == ROOT_VARIABLE || kind == ROOT_DATA)
        return file_frame(names, address, kind);
    for (size_t i = 0; i < names->still->threads->len; i++) {
        struct page_run run = kind == ROOT_TLS ? names->areas[i].tls : names->areas[i].stack;
        if (address >= run.start && address < run.end)
            return thread_frame(names, i, kind);
    }
    return 0;
}
