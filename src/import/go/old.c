#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "import/go/formats.h"
#include "import/go/old_file.h"
#include "import/go/old_merge.h"
#include "symbols/binary.h"
#include "symbols/elf_file.h"

/* On x86 a tick is 64 cycles of the time stamp counter, which is taken to run at 3 GHz. */
#define ASSUMED_FREQUENCY (UINT64_C(3000000000) / 64)

static struct binary *open_binary(const char *path, GError **error)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0) {
        fail_errno(error, "cannot open %s", path);
        return NULL;
    }
    OWNED(elf_file) file = elf_file_new(fd);
    if (!file) {
        fail(error, ERROR_FAILED, "%s is not a program in ELF format", path);
        return NULL;
    }
    return binary_new(path, NULL, fcntl(fd, F_DUPFD_CLOEXEC, 0), -1);
}

static void note(struct go_accounting *accounting, enum note_kind kind, const char *text)
{
    recording_add_note(go_recording(accounting), kind, NO_IMAGE, "%s", text);
}

static void read_events(int fd, uint64_t size, struct old_tables *tables)
{
    struct go_accounting *accounting = tables->accounting;
    struct old_index index;
    old_index_build(&index, fd, size, tables);
    struct old_replay replay;
    old_replay_init(&replay, tables, &index, index.frequency ?: ASSUMED_FREQUENCY);
    bool lacks_events = old_merge(&replay, fd, &index);

    if (!index.frequency || tables->lacks_stack)
        go_damage(accounting, size, "is cut short");
    if (!index.frequency)
        note(accounting, NOTE_ESTIMATED,
             "the trace lacks its clock rate, which comes last: times assume a 3 GHz x86 machine");
    if (lacks_events)
        note(accounting, NOTE_INCOMPLETE,
             "some events are missing or out of order, so the waits around them count as partial");
    old_replay_clear(&replay);
    old_index_clear(&index);
}

gboolean go_old_read(struct input *input, unsigned version, const struct import_options *options,
                     struct go_accounting *accounting, GError **error)
{
    OWNED(binary) binary = NULL;
    if (version == OLD_FIRST_VERSION && options->binary) {
        binary = open_binary(options->binary, error);
        if (!binary)
            return FALSE;
    } else if (version == OLD_FIRST_VERSION) {
        note(accounting, NOTE_HINT,
             "a Go 1.5 trace has addresses and no names: give its program with --binary");
    }
    int fd = old_file_open(input, error);
    if (fd < 0)
        return FALSE;
    uint64_t size = (uint64_t)lseek(fd, 0, SEEK_END);
    struct old_tables tables;
    old_tables_init(&tables, accounting, version, size, g_steal_pointer(&binary));
    read_events(fd, size, &tables);
    old_tables_clear(&tables);
    close(fd);
    return TRUE;
}
