#include <errno.h>
#include <fcntl.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "probe/page_frames.h"
#include "probe/pagemap.h"
#include "target/agent/subject.h"

#define VDSO_PAGES 4

struct walk {
    struct stream *stream;
    uint64_t page_size;
    uint64_t next_page, next_frame; /* after the last run that was sent */
    const struct subject_mapping *mapping;
    int64_t found; /* bytes of that mapping which smaps counts for sure */
    bool checks_each_frame;
};

static void send_place(struct walk *walk, uint64_t address, uint64_t count)
{
    stream_add_number(walk->stream, address / walk->page_size - walk->next_page);
    stream_add_number(walk->stream, count);
    walk->next_page = address / walk->page_size + count;
}

static void send_words(struct walk *walk, uint64_t address, uint64_t word, size_t count)
{
    send_place(walk, address, count);
    stream_add_number(walk->stream, word >> AGENT_FLAGS_SHIFT | ((word & PAGEMAP_FRAME) != 0));
    if (!(word & PAGEMAP_FRAME))
        return;
    int64_t distance = (int64_t)((word & PAGEMAP_FRAME) - walk->next_frame);
    stream_add_number(walk->stream, (uint64_t)distance << 1 ^ (uint64_t)(distance >> 63));
    walk->next_frame = (word & PAGEMAP_FRAME) + count;
}

/* Where no scan can tell the zero page, the kernel's flags for each frame do. */
static void send_all_but_zeros(struct walk *walk, uint64_t address, uint64_t word, size_t count)
{
    uint64_t are_zero[PAGEMAP_BATCH];
    page_frames_find_zeros(word & PAGEMAP_FRAME, count, are_zero);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && are_zero[end] == are_zero[first])
            end++;
        if (are_zero[first])
            continue;
        send_words(walk, address + first * walk->page_size, word + first, end - first);
        walk->found += (int64_t)((end - first) * walk->page_size);
    }
}

static bool has_found_all(const struct walk *walk)
{
    return !pagemap_can_scan() && walk->mapping->bytes >= 0 && walk->found >= walk->mapping->bytes;
}

static bool visit_words(void *context, uint64_t address, const uint64_t *words, size_t count)
{
    struct walk *walk = context;
    for (size_t alike; count; count -= alike, words += alike, address += alike * walk->page_size) {
        uint64_t word = pagemap_essence(*words);
        alike = pagemap_count_alike(words, count);
        bool is_doubtful =
            word & PAGEMAP_PRESENT && pagemap_may_be_zero(word, walk->mapping->has_file);
        if (!(word & PAGEMAP_PRESENT) && !pagemap_is_swapped(word))
            continue;
        if (pagemap_repeats_frame(words, count) && page_frame_is_zero(word & PAGEMAP_FRAME))
            continue;
        if (is_doubtful && walk->checks_each_frame) {
            send_all_but_zeros(walk, address, word, alike);
            continue;
        }
        send_words(walk, address, word, alike);
        walk->found += is_doubtful ? 0 : (int64_t)(alike * walk->page_size);
    }
    return !has_found_all(walk);
}

static void visit_run(void *context, uint64_t start, uint64_t end, bool swapped)
{
    struct walk *walk = context;
    send_place(walk, start, (end - start) / walk->page_size);
    stream_add_number(walk->stream,
                      (swapped ? PAGEMAP_SWAPPED : PAGEMAP_PRESENT) >> AGENT_FLAGS_SHIFT);
}

static int read_pages(struct subject *subject, struct stream *stream, bool as_words)
{
    int error = subject->count
                    ? 0
                    : subject_read_mappings(subject, pagemap_can_scan() ? "maps" : "smaps", NULL);
    int fd = error ? -1 : openat(subject->process_fd, "pagemap", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error ?: errno;
    struct walk walk = {.stream = stream,
                        .page_size = (uint64_t)getpagesize(),
                        .checks_each_frame = !pagemap_can_scan() && page_frames_visible()};
    const struct subject_mapping *all = subject->mappings;
    for (uint64_t i = 0, end = 0; !error && i < subject->count;) {
        walk.mapping = &all[i];
        walk.found = 0;
        /* A mapping that grew between two reads is listed again. */
        uint64_t start = all[i].start > end ? all[i].start : end;
        end = all[i].end > start ? all[i].end : start;
        /* A system call costs as much as a small mapping's pages, so neighbours share one. */
        for (i++; i < subject->count && all[i].start == end && pagemap_can_scan(); i++)
            end = all[i].end;
        if (!as_words)
            error = pagemap_scan_runs(fd, start, end, visit_run, &walk);
        else if (!has_found_all(&walk))
            error = pagemap_read_words(fd, start, end, visit_words, &walk);
    }
    error = error ?: pagemap_is_alive(fd) ? 0 : ESRCH;
    close(fd);
    return error;
}

int subject_read_words(struct subject *subject, struct stream *stream)
{
    return read_pages(subject, stream, true);
}

int subject_read_runs(struct subject *subject, struct stream *stream)
{
    return read_pages(subject, stream, false);
}

/* The agent shares only the vDSO with others, and leaves itself out of the counts. */
int handle_count_mappers(struct request *request)
{
    uint64_t own[VDSO_PAGES], counts[PAGEMAP_BATCH], vdso = getauxval(AT_SYSINFO_EHDR);
    for (size_t i = 0; i < VDSO_PAGES; i++)
        own[i] = vdso ? page_frame_at(vdso + i * (size_t)getpagesize()) : 0;
    struct stream stream;
    stream_begin(&stream, request->call, 0, 0);
    for (uint64_t first = 0, count = 0; cursor_left(&request->body);) {
        first += count + cursor_uleb(&request->body);
        if ((count = cursor_uleb(&request->body)) > PAGEMAP_BATCH)
            return EINVAL;
        page_frames_read_counts(first, count, counts);
        for (size_t i = 0; i < VDSO_PAGES; i++)
            if (own[i] && own[i] - first < count && counts[own[i] - first] > 1)
                counts[own[i] - first]--;
        for (size_t i = 0; i < count; i++)
            stream_add_number(&stream, counts[i]);
    }
    stream_finish(&stream, 0);
    return 0;
}
