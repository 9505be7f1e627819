/* What the commands do with the replies of an agent. */
#include "agent.h"
#include "heap/harvest.h"
#include "heap/remote_images.h"
#include "jobs/pages_job.h"
#include "machine/survey.h"
#include "machine/usage.h"
#include "snapshot/series.h"
#include "view/process_table.h"

static void list_processes(struct machine *machine)
{
    g_autoptr(GArray) summaries = processes_survey(machine, NULL, SURVEY_PAGES);
    table_free(process_table_new(summaries));
    OWNED(usage) usage = usage_read(machine, NULL);
    int64_t shares[CPU_STATE_COUNT];
    for (size_t i = 0; usage && i < usage->cpus->len; i++)
        cpu_shares_since(usage, &g_array_index(usage->cpus, struct cpu_times, i), shares);
}

void fuzz_link(struct cursor input)
{
    OWNED(machine) machine = connect_to_stream(input);
    if (machine)
        list_processes(machine);
}

void fuzz_agent_pages(struct cursor input)
{
    static const char *const groupings[] = {"process,file", "file,section,symbol", "user,cgroup",
                                            "mapping,sharers"};
    OWNED(machine) machine = connect_to_script(input);
    if (!machine)
        return;
    if (!fuzz_choose(4))
        list_processes(machine);
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    g_ptr_array_add(words, "42");
    g_ptr_array_add(words, "43");
    struct pages_job job = {machine, words, .by = groupings[fuzz_choose(G_N_ELEMENTS(groupings))]};
    g_autoptr(GError) error = NULL;
    struct recording *recording = pages_job_run(&job, &error);
    if (recording)
        fuzz_show_one(recording);
}

static bool take_snapshot(struct machine *machine, struct recording *recording)
{
    OWNED(series)
    series = series_new(machine, recording, (struct series_options){.pause = true, .blocks = true});
    g_autoptr(GError) error = NULL;
    return series_add_process(series, SAMPLE_PID, &error) && series_take(series, 0, &error);
}

struct recording *snapshot_of_script(struct cursor script)
{
    OWNED(machine) machine = connect_to_script(script);
    OWNED(recording) recording = recording_new("snapshot");
    return machine && take_snapshot(machine, recording) ? g_steal_pointer(&recording) : NULL;
}

void fuzz_agent_snapshot(struct cursor input)
{
    struct recording *recording = snapshot_of_script(input);
    if (recording)
        fuzz_show_one(recording);
}

void fuzz_agent_heap(struct cursor input)
{
    OWNED(machine) machine = connect_to_script(input);
    if (!machine)
        return;
    struct recording *recording = recording_new("heap");
    recording_add_snapshot(recording, (struct snapshot){0});
    struct namer namer = namer_make(&recording->frames);
    g_autoptr(GAsyncQueue) ended = g_async_queue_new();
    struct remote_images *images = remote_images_new(machine, namer.binaries, ended);
    link_call(machine_link(machine),
              &(struct call){AGENT_HEAP_EVENTS, NULL, UINT64_MAX, remote_images_take, images});
    remote_images_close(images);
    for (struct heap_image *image; (image = g_async_queue_try_pop(ended));) {
        harvest_image(image, &namer, recording);
        heap_image_free(image);
    }
    remote_images_add_notes(images, recording);
    remote_images_free(images);
    namer_clear(&namer);
    fuzz_show_one(recording);
}
