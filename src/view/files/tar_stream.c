#include "view/files/tar_stream.h"

#include <archive.h>
#include <archive_entry.h>
#include <unistd.h>

#include "base/error.h"
#include "base/late_binding.h"

#define CALL(stream, function, ...) LOOK_UP((stream)->library, archive_##function)(__VA_ARGS__)

struct tar_stream {
    void *library;
    struct archive *archive;
};

/* A failed write is the output's to report. */
static la_ssize_t write_block(struct archive *archive G_GNUC_UNUSED, void *data, const void *block,
                              size_t size)
{
    struct output *output = data;
    g_string_append_len(output->text, block, (gssize)size);
    output_drain(output);
    return (la_ssize_t)size;
}

static gboolean fail_packing(const struct tar_stream *stream, const char *what, GError **error)
{
    return fail(error, ERROR_FAILED, "cannot pack %s: %s", what,
                CALL(stream, error_string, stream->archive) ?: "libarchive gives no reason");
}

struct tar_stream *tar_stream_new(struct output *output, bool compresses, GError **error)
{
    void *library = dlopen(LIBARCHIVE_SONAME, RTLD_LAZY);
    if (!library) {
        fail(error, ERROR_FAILED, "tar needs libarchive (Debian: libarchive13): %s", dlerror());
        return NULL;
    }
    OWNED(tar_stream) stream = g_new(struct tar_stream, 1);
    *stream = (struct tar_stream){library, LOOK_UP(library, archive_write_new)()};
    if (CALL(stream, write_set_format_gnutar, stream->archive) == ARCHIVE_OK &&
        (!compresses ||
         (CALL(stream, write_add_filter_gzip, stream->archive) == ARCHIVE_OK &&
          CALL(stream, write_set_bytes_in_last_block, stream->archive, 1) == ARCHIVE_OK)) &&
        CALL(stream, write_open, stream->archive, output, NULL, write_block, NULL) == ARCHIVE_OK)
        return g_steal_pointer(&stream);
    fail_packing(stream, "an archive", error);
    return NULL;
}

void tar_stream_free(struct tar_stream *stream)
{
    CALL(stream, write_free, stream->archive);
    g_free(stream);
}

static gboolean copy_content(struct tar_stream *stream, const struct tar_member *member,
                             GError **error)
{
    char buffer[1 << 16];
    for (off_t left = member->status.st_size; left > 0;) {
        ssize_t size = read(member->content, buffer, MIN(sizeof buffer, (size_t)left));
        if (size < 0)
            return fail_errno(error, "cannot read /%s", member->name);
        if (size == 0)
            return fail(error, ERROR_FAILED, "/%s shrank while it was packed", member->name);
        if (CALL(stream, write_data, stream->archive, buffer, (size_t)size) < 0)
            return fail_packing(stream, member->name, error);
        left -= size;
    }
    return TRUE;
}

gboolean tar_stream_add(struct tar_stream *stream, const struct tar_member *member, GError **error)
{
    struct archive_entry *entry = LOOK_UP(stream->library, archive_entry_new)();
    CALL(stream, entry_copy_stat, entry, &member->status);
    CALL(stream, entry_copy_pathname, entry, member->name);
    if (S_ISLNK(member->status.st_mode))
        CALL(stream, entry_copy_symlink, entry, member->target);
    int result = CALL(stream, write_header, stream->archive, entry);
    CALL(stream, entry_free, entry);
    if (result < ARCHIVE_WARN)
        return fail_packing(stream, member->name, error);
    return member->content < 0 || copy_content(stream, member, error);
}

gboolean tar_stream_finish(struct tar_stream *stream, GError **error)
{
    return CALL(stream, write_close, stream->archive) == ARCHIVE_OK ||
           fail_packing(stream, "an archive", error);
}
