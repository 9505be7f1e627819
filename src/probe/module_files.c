#include "probe/module_files.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "probe/heap_reader.h"
#include "probe/mapped_file.h"
#include "probe/maps_line.h"

struct token {
    uint32_t number;
    char key[sizeof(struct module_label) + 80];
};

/* One round of admitting an image's modules. */
struct admission {
    struct module_files *files;
    const struct module_owner *owner;
    struct place *places; /* the process's mappings of files, read when first needed */
    bool has_read;
};

struct place {
    struct place *next;
    struct mapped_place mapped;
    char name[];
};

void module_files_clear(struct module_files *files)
{
    tdestroy(files->tokens, free);
}

struct module_label module_label_of(const struct heap_module *module, const char *executable)
{
    struct module_label label;
    if (module->path[0])
        snprintf(label.name, sizeof label.name, "%.*s", (int)sizeof module->path, module->path);
    else
        snprintf(label.name, sizeof label.name, "%s", executable);
    label.build_id[0] = '\0';
    for (size_t i = 0; i < module->build_id_size && i < sizeof module->build_id; i++)
        snprintf(label.build_id + 2 * i, 3, "%02x", module->build_id[i]);
    return label;
}

static int compare_tokens(const void *a, const void *b)
{
    return strcmp(((const struct token *)a)->key, ((const struct token *)b)->key);
}

static uint32_t find_token(const struct module_files *files, const struct token *wanted)
{
    struct token *const *found = tfind(wanted, &files->tokens, compare_tokens);
    return found ? (*found)->number : 0;
}

static uint32_t add_token(struct module_files *files, const struct token *wanted)
{
    size_t size = offsetof(struct token, key) + strlen(wanted->key) + 1;
    void *token = malloc(size);
    if (token && tsearch(memcpy(token, wanted, size), &files->tokens, compare_tokens))
        return ++files->count;
    free(token);
    return 0;
}

static bool keep_place(void *context, struct span line)
{
    struct admission *admission = context;
    struct maps_line heading;
    if (!maps_line_parse(line, &heading) || !heading.inode)
        return true;
    struct place *place = malloc(sizeof *place + span_length(heading.name) + 1);
    if (!place)
        return false;
    *place =
        (struct place){admission->places,
                       {heading.start, heading.end, heading.device, heading.inode, place->name}};
    memcpy(place->name, heading.name.at, span_length(heading.name) + 1);
    admission->places = place;
    return true;
}

static const struct mapped_place *find_place(struct admission *admission, uint64_t address)
{
    int process_fd = admission->owner->process_fd;
    if (!admission->has_read)
        maps_read_lines(process_fd, "maps", keep_place, admission);
    admission->has_read = true;
    struct place *place = admission->places;
    while (place && (address < place->mapped.start || address >= place->mapped.end))
        place = place->next;
    if (!place)
        return NULL;
    if (!maps_name_is_literal(process_fd, place->name, place->mapped.inode))
        maps_name_unescape(place->name);
    return &place->mapped;
}

static void admission_clear(struct admission *admission)
{
    for (struct place *place; (place = admission->places); free(place))
        admission->places = place->next;
}

/* Where the process's mappings are hidden from us or gone. The build id is checked later. */
static int open_by_name(int process_fd, const char *path)
{
    char seen[PATH_MAX + 8];
    snprintf(seen, sizeof seen, "%s%s", *path == '/' ? "root" : "cwd/", path);
    struct stat status;
    int fd = file_open_located(openat(process_fd, seen, O_PATH | O_CLOEXEC), &status);
    return fd >= 0 ? fd : file_open_located(open(path, O_PATH | O_CLOEXEC), &status);
}

static void key_without_build_id(struct token *token, const struct module_file *file)
{
    struct stat status = {0};
    if (file->fd >= 0)
        fstat(file->fd, &status);
    snprintf(token->key, sizeof token->key, "%lx:%lx:%lx.%lx %s", status.st_dev, status.st_ino,
             status.st_ctim.tv_sec, status.st_ctim.tv_nsec, file->path);
}

static uint32_t admit_one(struct admission *admission, const struct heap_module *module)
{
    struct module_files *files = admission->files;
    const struct module_owner *owner = admission->owner;
    struct module_label label = module_label_of(module, owner->executable);
    if (files->notice)
        files->notice(files->context, owner, label.name);
    struct token wanted;
    wanted.number = files->count + 1;
    snprintf(wanted.key, sizeof wanted.key, "%s %s", label.build_id, label.name);
    uint32_t token = *label.build_id ? find_token(files, &wanted) : 0;
    if (token)
        return token;

    const struct mapped_place *place =
        module->unloaded ? NULL : find_place(admission, module->start);
    struct module_file file = {place ? place->name : label.name,
                               *label.build_id ? label.build_id : NULL,
                               place ? mapped_place_open(owner->process_fd, place) : -1};
    if (!file.build_id) {
        key_without_build_id(&wanted, &file);
        token = find_token(files, &wanted);
    } else if (file.fd < 0) {
        file.fd = open_by_name(owner->process_fd, file.path);
    }
    if (!token && (token = add_token(files, &wanted)))
        files->add(files->context, owner, &file);
    else if (file.fd >= 0)
        close(file.fd);
    return token;
}

uint32_t module_files_find(struct module_files *files, const struct module_owner *owner,
                           const struct heap_module *module)
{
    struct admission admission = {.files = files, .owner = owner};
    uint32_t token = admit_one(&admission, module);
    admission_clear(&admission);
    return token;
}

void module_files_admit(struct module_files *files, const struct module_owner *owner,
                        struct heap_state *head, uint32_t *known)
{
    struct admission admission = {.files = files, .owner = owner};
    int state_fd = owner->state_fd;
    struct heap_scan scan;
    heap_scan_start(&scan, state_fd, HEAP_MODULES, *known, heap_read_count(state_fd, HEAP_MODULES));
    for (const struct heap_module *modules; (modules = heap_scan_next(&scan));) {
        uint64_t offset = heap_entry_offset(state_fd, HEAP_MODULES, scan.first);
        for (size_t i = 0; offset && i < scan.count; i++, offset += sizeof *modules) {
            uint32_t token = modules[i].token ?: admit_one(&admission, &modules[i]);
            if (pwrite(state_fd, &token, sizeof token,
                       (off_t)(offset + offsetof(struct heap_module, token))) < 0)
                break;
        }
        *known = scan.first + scan.count;
    }
    admission_clear(&admission);
    __atomic_store_n(&head->modules_known, *known, __ATOMIC_RELEASE);
    syscall(SYS_futex, &head->modules_known, FUTEX_WAKE, INT_MAX, NULL, NULL, 0);
}
