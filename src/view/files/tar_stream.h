/* A tar archive on its way to an output. GNU's variant keeps names of any length and any bytes. */
#pragma once

#include <sys/stat.h>

#include "base/cleanup.h"
#include "view/output.h"

struct tar_stream;

struct tar_stream *tar_stream_new(struct output *output, bool compresses, GError **error);
void tar_stream_free(struct tar_stream *stream);
DEFINE_OWNED(tar_stream)

struct tar_member {
    const char *name;
    struct stat status;
    const char *target; /* of a symbolic link */
    int content;        /* a descriptor to read a regular file from, or -1 if it is empty */
};

gboolean tar_stream_add(struct tar_stream *stream, const struct tar_member *member, GError **error);
gboolean tar_stream_finish(struct tar_stream *stream, GError **error);
