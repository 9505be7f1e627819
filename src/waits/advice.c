#include "waits/advice.h"

#include <fcntl.h>
#include <unistd.h>

#include "machine/process.h"
#include "machine/process_choice.h"
#include "probe/program.h"
#include "waits/sampler_descriptors.h"

enum {
    MOST_PROCESSES = 16,
    MOST_DESCRIPTORS = 10000, /* of each */
    MOST_PEERS = 3,
};

/* Only the first process counts: a build that runs a tool written in Go needs no such advice. */
static bool is_go(const struct recording *recording)
{
    const struct image *images = (void *)recording->images->data, *last = NULL;
    for (size_t i = 0; i < recording->images->len; i++)
        if (images[i].pid == images[0].pid)
            last = &images[i];
    return last && last->executable &&
           program_obstacle(AT_FDCWD, last->executable, (char *[]){NULL}) == OBSTACLE_GO;
}

/* The inodes of a process's sockets; none unless it has an epoll descriptor too. */
static GArray *list_polled_sockets(int process_fd)
{
    GArray *inodes = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    g_autoptr(GArray) descriptors = process_list_numbers(process_fd, "fd");
    bool polls = false;
    for (size_t i = 0; i < MIN(descriptors->len, MOST_DESCRIPTORS); i++) {
        g_autofree char *name = g_strdup_printf("fd/%d", g_array_index(descriptors, int, i));
        g_autofree char *link = process_read_link(process_fd, name) ?: g_strdup("");
        polls |= g_str_equal(link, "anon_inode:[eventpoll]");
        if (g_str_has_prefix(link, "socket:[")) {
            uint64_t inode = g_ascii_strtoull(link + strlen("socket:["), NULL, 10);
            g_array_append_val(inodes, inode);
        }
    }
    return polls ? inodes : g_array_set_size(inodes, 0);
}

static void count_peers(int pid, GHashTable *counts)
{
    int process_fd = process_open_memory(machine_here(), pid, NULL);
    if (process_fd < 0)
        return;
    g_autoptr(GArray) inodes = list_polled_sockets(process_fd);
    g_autoptr(GHashTable) names = inodes->len ? tcp_socket_names_read(process_fd, pid) : NULL;
    for (size_t i = 0; i < inodes->len; i++) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): it is a key */
        const char *name = g_hash_table_lookup(names, (void *)g_array_index(inodes, uint64_t, i));
        if (name && *name != ':')
            g_hash_table_insert(
                counts, g_strdup(name),
                GUINT_TO_POINTER(GPOINTER_TO_UINT(g_hash_table_lookup(counts, name)) + 1));
    }
    close(process_fd);
}

static int by_count(const void *a, const void *b, void *counts)
{
    return GPOINTER_TO_INT(g_hash_table_lookup(counts, b)) -
                   GPOINTER_TO_INT(g_hash_table_lookup(counts, a))
               ?: strcmp(a, b);
}

static void note_peers(struct recording *recording, const GArray *pids)
{
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < MIN(pids->len, MOST_PROCESSES); i++)
        count_peers(g_array_index(pids, int, i), counts);
    g_autoptr(GList) peers = g_list_sort_with_data(g_hash_table_get_keys(counts), by_count, counts);
    g_autoptr(GString) text = g_string_new(NULL);
    int shown = 0;
    for (const GList *peer = peers; peer && shown++ < MOST_PEERS; peer = peer->next)
        g_string_append_printf(text, "%s%d %s", text->len ? ", " : "",
                               GPOINTER_TO_INT(g_hash_table_lookup(counts, peer->data)),
                               (const char *)peer->data);
    if (peers)
        recording_add_note(recording, NOTE_HINT, NO_IMAGE,
                           "an event loop looks idle while it awaits another service; outgoing "
                           "connections at the end: %s",
                           text->str);
}

void waits_add_advice(struct recording *recording, const GArray *living)
{
    if (is_go(recording))
        recording_add_note(recording, NOTE_HINT, NO_IMAGE,
                           "this is a Go program, whose goroutines wait unseen by the kernel. Its "
                           "trace shows them; with net/http/pprof: "
                           "curl 'HOST:PORT/debug/pprof/trace?seconds=5' | proclens report -");
    else if (living)
        note_peers(recording, living);
}
