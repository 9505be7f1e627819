/* Trials of the recorders, and of the sources of symbols. */
#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <gnu/libc-version.h>
#include <unistd.h>

#include "base/error.h"
#include "base/settings.h"
#include "files/collector.h"
#include "heap/collector.h"
#include "jobs/command_job.h"
#include "jobs/doctor_probes.h"
#include "symbols/debug_file.h"
#include "symbols/debuginfod.h"
#include "view/query.h"
#include "waits/collector.h"

static gboolean check_not_empty(struct recording *recording, const char *metric, GError **error)
{
    g_autoptr(GPtrArray) recordings = g_ptr_array_new();
    g_ptr_array_add(recordings, recording);
    struct query query = {.shown.recordings = recordings, .metric = metric};
    OWNED(view) view = query_run(&query, error);
    if (!view)
        return FALSE;
    return view->metrics[0].total[0] > 0 ||
           fail(error, ERROR_FAILED, "nothing of sh was seen: %s",
                view->notes->len ? g_array_index(view->notes, struct view_note, 0).text
                                 : "the cause is unknown");
}

static gboolean try_recorder(struct machine *machine, const struct collector_type *collector,
                             const char *metric, const char **remedy, GError **error)
{
    g_autofree char *folder = g_dir_make_tmp("proclens-doctor-XXXXXX", error);
    if (!folder) {
        *remedy = "export TMPDIR=~/.cache  # or any folder that you can write";
        return FALSE;
    }
    g_autofree char *path = g_build_filename(folder, "trial.lens", NULL);
    struct command_job job = {.collector = collector,
                              .machine = machine_host(machine) ? machine : NULL,
                              .command = (char *[]){"/bin/sh", "-c", "trial=1", NULL},
                              .path = path};
    struct job_result result;
    gboolean done = command_job_run(&job, &result, error);
    OWNED(recording) recording = result.recording;
    g_free(result.path);
    unlink(path);
    rmdir(folder);
    return done && check_not_empty(recording, metric, error);
}

gboolean probe_heap(struct machine *machine, const char **remedy, GError **error)
{
    if (machine_facts(machine)->is_android)
        *remedy = "# root would not change that";
    else if (machine_host(machine))
        *remedy = "proclens heap --host HOST -- sh -c true  # shows the failure in full";
    return try_recorder(machine, &heap_collector, "allocations", remedy, error);
}

gboolean probe_files(struct machine *machine, const char **remedy, GError **error)
{
    return try_recorder(machine, &files_collector, "count", remedy, error);
}

gboolean probe_exact_waits(struct machine *machine G_GNUC_UNUSED, const char **remedy G_GNUC_UNUSED,
                           GError **error)
{
    return waits_check_exact(error);
}

gboolean probe_graphviz(struct machine *machine G_GNUC_UNUSED, const char **remedy G_GNUC_UNUSED,
                        GError **error)
{
    g_auto(GStrv) chosen = settings_get(SETTING_DOT);
    g_autofree char *path = g_find_program_in_path(*chosen ?: "dot");
    if (!path && *chosen)
        return fail(error, ERROR_FAILED, "the setting programs.dot is %s, which is no program",
                    *chosen);
    return path || fail(error, ERROR_FAILED, "Graphviz's dot is not in PATH");
}

static struct elf_file *open_libc(const char **path, GError **error)
{
    Dl_info found;
    struct elf_file *file = NULL;
    if (dladdr(gnu_get_libc_version(), &found))
        file = elf_file_open(-1, *path = found.dli_fname);
    if (!file)
        fail(error, ERROR_FAILED, "cannot open the C library");
    return file;
}

gboolean probe_libc_symbols(struct machine *machine G_GNUC_UNUSED,
                            const char **remedy G_GNUC_UNUSED, GError **error)
{
    const char *path;
    OWNED(elf_file) libc = open_libc(&path, error);
    if (!libc || elf_file_has_dwarf(libc))
        return libc != NULL;
    struct foreign_root root = foreign_root_make(-1);
    OWNED(elf_file) debug = debug_file_find(&root, path, libc->build_id, libc);
    return (debug && elf_file_has_dwarf(debug)) ||
           fail(error, ERROR_FAILED, "no debug file was found for %s", path);
}

gboolean probe_debuginfod(struct machine *machine G_GNUC_UNUSED, const char **remedy,
                          GError **error)
{
    const char *servers = g_getenv(DEBUGINFOD_URLS_ENV_VAR), *path;
    if (!servers || !*servers)
        return fail(error, ERROR_FAILED, "DEBUGINFOD_URLS names no server");
    if (!dlopen(DEBUGINFOD_SONAME, RTLD_LAZY)) {
        *remedy = "sudo apt install libdebuginfod1";
        return fail(error, ERROR_FAILED, "%s", dlerror());
    }
    OWNED(elf_file) libc = open_libc(&path, error);
    if (!libc)
        return FALSE;
    OWNED(elf_file) debug = libc->build_id ? elf_file_new(debuginfod_fetch(libc->build_id)) : NULL;
    *remedy = "DEBUGINFOD_VERBOSE=1 proclens doctor  # shows what each server answers";
    return debug || fail(error, ERROR_FAILED, "no server gave the debug file of %s", path);
}
