#include "target/heap/modules.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "target/heap/attach.h"
#include "target/heap/image.h"
#include "target/heap/memory.h"
#include "target/heap/next.h"
#include "target/heap/samples.h"
#include "target/heap/session.h"

/* At one time. A stack is cut at code in any further one. */
#define MOST_MODULES 8192

struct loaded_module {
    struct object object; /* the size of its span is 0 in a free entry, and is written last */
    uint32_t token;
};

INHERITED static struct loaded_module *loaded;
INHERITED static size_t loaded_count;
static uint32_t indexes[MOST_MODULES];

const struct object *module_object(const struct loaded_module *module)
{
    return &module->object;
}

static struct loaded_module *find_loaded(uintptr_t address)
{
    for (size_t i = 0, count = acquire(loaded_count); i < count; i++) {
        const struct span *span = &loaded[i].object.span;
        uintptr_t size = acquire(span->size);
        if (address - span->start < size)
            return &loaded[i];
    }
    return NULL;
}

/* We learn of an unloading when the loader frees the path, so the filter must stop that call. */
static void watch_path(const struct object *object, int change)
{
    if (state && state->sample_bytes)
        filter_watch(object->path, change);
}

static struct loaded_module *add_loaded(struct object object)
{
    size_t slot = 0;
    while (slot < loaded_count && loaded[slot].object.span.size)
        slot++;
    if (!loaded || slot == MOST_MODULES)
        return NULL;
    uintptr_t size = object.span.size;
    object.span.size = 0;
    loaded[slot] = (struct loaded_module){.object = object};
    indexes[slot] = 0;
    watch_path(&object, 1);
    publish(loaded[slot].object.span.size, size);
    if (slot == loaded_count)
        publish(loaded_count, slot + 1);
    return &loaded[slot];
}

static void describe(const struct loaded_module *module, struct heap_module *entry)
{
    const struct object *object = &module->object;
    *entry = (struct heap_module){
        .bias = object->bias,
        .start = object->span.start,
        .token = module->token,
        .role = module == loaded                             ? HEAP_MODULE_EXECUTABLE
                : object->span.start == next.ours.span.start ? HEAP_MODULE_OURS
                                                             : HEAP_MODULE_LIBRARY,
    };
    const uint8_t *id = NULL;
    size_t size = object_build_id(object, &id);
    if (size && size <= sizeof entry->build_id) {
        entry->build_id_size = size;
        memcpy(entry->build_id, id, size);
    }
    memcpy(entry->path, object->path, strnlen(object->path, sizeof entry->path - 1));
}

/* A plugin that is loaded again and again keeps its entry, and so its stacks do not multiply. */
static bool same_build(const struct heap_module *a, const struct heap_module *b)
{
    return a->bias == b->bias && a->build_id_size && a->build_id_size == b->build_id_size &&
           memcmp(a->build_id, b->build_id, a->build_id_size) == 0 && strcmp(a->path, b->path) == 0;
}

static uint32_t enter(const struct loaded_module *module)
{
    uint32_t index = state->last[HEAP_MODULES] + 1;
    if (!table_reach(HEAP_MODULES, index))
        return 0;
    struct heap_module *entry = table_at(HEAP_MODULES, index);
    describe(module, entry);
    for (uint32_t earlier = 1; earlier < index; earlier++) {
        struct heap_module *other = table_at(HEAP_MODULES, earlier);
        if (same_build(other, entry)) {
            other->unloaded = false;
            return earlier;
        }
    }
    publish(state->last[HEAP_MODULES], index);
    return index;
}

static void take_token(struct loaded_module *module)
{
    uint32_t index = indexes[module - loaded];
    if (index)
        module->token = ((struct heap_module *)table_at(HEAP_MODULES, index))->token;
}

uint32_t module_index(struct loaded_module *module)
{
    uint32_t *index = &indexes[module - loaded];
    if (*index)
        return *index;
    *index = enter(module);
    take_token(module);
    if (*index && !module->token) {
        session_announce_modules();
        take_token(module);
    }
    return *index;
}

static bool add_initial(const struct object *object, void *context)
{
    (void)context;
    struct loaded_module *module = add_loaded(*object);
    if (module)
        indexes[module - loaded] = enter(module);
    return false;
}

void modules_list(void)
{
    static bool is_listed;
    if (is_listed)
        return;
    is_listed = true;
    void *memory = (void *)syscall(SYS_mmap, NULL, MOST_MODULES * sizeof *loaded,
                                   PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return;
    loaded_count = 0;
    loaded = memory;
    /* A fork can leave the loader's lock held. The other modules are found as stacks meet them. */
    struct object program;
    if (attached_recorder && !image_was_attached && object_find(getauxval(AT_ENTRY), &program))
        add_initial(&program, NULL);
    else
        objects_visit(add_initial, NULL);
    if (attached_recorder)
        add_initial(&next.ours, NULL);
}

static void add_all_initial(void)
{
    modules_list();
    session_announce_modules();
    for (size_t i = 0; i < loaded_count; i++)
        take_token(&loaded[i]);
}

void modules_start(bool forked)
{
    if (!forked)
        add_all_initial();
    for (size_t i = 0; forked && i < loaded_count; i++)
        if (loaded[i].object.span.size)
            watch_path(&loaded[i].object, 1);
    if (loaded)
        state_own(loaded, MOST_MODULES * sizeof *loaded);
}

void modules_end(void)
{
    if (loaded)
        syscall(SYS_munmap, loaded, MOST_MODULES * sizeof *loaded);
    loaded = NULL;
    loaded_count = 0;
}

struct loaded_module *module_find(uintptr_t address)
{
    struct loaded_module *module = find_loaded(address);
    struct object object;
    if (module || !object_find(address, &object))
        return module;
    LOCKED;
    module = find_loaded(address);
    return module ? module : add_loaded(object);
}

bool modules_forget(const void *block, struct span *span)
{
    for (size_t i = 0, count = acquire(loaded_count); i < count; i++) {
        struct object *object = &loaded[i].object;
        if (acquire(object->span.size) && object->path == block) {
            *span = object->span;
            watch_path(object, -1);
            publish(object->span.size, 0);
            LOCKED;
            if (indexes[i] && !tracking_stopped)
                ((struct heap_module *)table_at(HEAP_MODULES, indexes[i]))->unloaded = true;
            return true;
        }
    }
    return false;
}
