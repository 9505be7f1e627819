/* The file of settings, as it is read and rewritten. */
#pragma once

#include "base/settings.h"

#define LARGEST_SETTINGS ((size_t)256 << 10)
#define HOST_GROUP "host "

struct document {
    GKeyFile *file;
    struct settings *settings; /* without defaults */
};

/* An error names the line. */
struct document *document_read(const char *path, GError **error);
void document_free(struct document *document);
DEFINE_OWNED(document)

/* The host's name in a group's, or NULL. */
const char *document_host_of(const char *group);
gboolean document_check_host_name(const char *name, GError **error);

/* The name of the setting that a key stands for. */
char *document_name_key(const char *group, const char *key);

/* Drops blank ones, and expands `~/`. */
char **setting_clean_values(const struct setting *setting, char *const *typed, GError **error);
