/* The first screen about a recording. Each recorder has its own, as a row in overview.c. */
#pragma once

#include "view/output.h"
#include "view/query.h"

/*
 * `recordings` holds at least one struct recording. Of `options` only the progress, the root
 * directory, the variables and -b apply. The last line is a command worth running.
 */
gboolean overview_write(const GPtrArray *recordings, const struct query *options,
                        struct output *output, GError **error);

/* The middle of an overview. The query has nothing but the recordings and those options. */
typedef gboolean overview_writer(const struct query *query, struct output *output, GError **error);

/* A part of one: the mappings by their machine's own rules, if it has any. */
overview_writer overview_write_buckets;

overview_writer snapshot_overview_write, pages_overview_write;
overview_writer heap_overview_write, maps_overview_write, files_overview_write;
overview_writer go_overview_write, waits_overview_write, dump_overview_write,
    archive_overview_write;

/* The options of the next command, where they depend on what was recorded. May return NULL. */
typedef char *overview_suggester(const GPtrArray *recordings);

overview_suggester go_overview_suggest, snapshot_overview_suggest, waits_overview_suggest;

/* "exit status 1" or "killed by SIGTERM", for a status as waitpid gives it. */
char *overview_describe_status(int status);
