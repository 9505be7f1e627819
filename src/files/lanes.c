#include "files/lanes.h"

#include "probe/file_calls.h"

/* A private copy, since programs can write to the lanes. */
struct record_copy {
    struct file_record head;
    char text[LARGEST_RECORD];
    const char *strings[RECORD_STRINGS];
};

static bool copy_record(const char *bytes, uint32_t available, struct record_copy *copy)
{
    memcpy(&copy->head, bytes, sizeof copy->head);
    size_t size = record_size(&copy->head);
    if (size > MIN(available, LARGEST_RECORD) || copy->head.action >= FILE_ACTION_COUNT ||
        copy->head.sights[0].type >= FILE_TYPE_COUNT ||
        copy->head.sights[1].type >= FILE_TYPE_COUNT)
        return false;
    char *text = memcpy(copy->text, bytes + sizeof copy->head, size - sizeof copy->head);
    for (size_t i = 0; i < RECORD_STRINGS; i++) {
        copy->strings[i] = text;
        text += copy->head.lengths[i];
        *text++ = '\0';
    }
    return true;
}

static struct file_name name_of(const char *base, const char *path, struct file_sight sight)
{
    return (struct file_name){*path != '/' && *base == '/' ? base : NULL, path, sight.type,
                              sight.size, sight.is_no_link};
}

static void take_exec(struct lane_reader *reader, const struct record_copy *record, int64_t time)
{
    const GString *text = reader->arguments;
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    for (char *word = text->str; word < text->str + text->len; word += strlen(word) + 1)
        g_ptr_array_add(arguments, word);
    g_ptr_array_add(arguments, NULL);
    const char *const *strings = record->strings;
    classifier_exec(reader->classifier,
                    &(struct file_exec){
                        .pid = record->head.pid,
                        .time = time,
                        .path = name_of(strings[0], strings[1], (struct file_sight){0}),
                        .executable = *strings[2] ? strings[2] : NULL,
                        .arguments = (char *const *)arguments->pdata,
                        .directory = *strings[0] ? strings[0] : NULL,
                    });
    g_string_truncate(reader->arguments, 0);
}

static void take(struct lane_reader *reader, const struct record_copy *record)
{
    const struct file_record *head = &record->head;
    const char *const *strings = record->strings;
    int64_t time = MAX(head->time, reader->origin) - reader->origin;
    if (head->kind == RECORD_CALL)
        classifier_add(reader->classifier,
                       &(struct file_event){head->pid, head->action, head->flags, head->number,
                                            name_of(strings[0], strings[1], head->sights[0]),
                                            name_of(strings[2], strings[3], head->sights[1])});
    else if (head->kind == RECORD_FORK)
        classifier_fork(reader->classifier, head->number, head->pid, time,
                        *strings[0] ? strings[0] : NULL);
    else if (head->kind == RECORD_ARGUMENTS)
        g_string_append_len(reader->arguments, strings[0], head->lengths[0]);
    else if (head->kind == RECORD_EXEC)
        take_exec(reader, record, time);
    else if (head->kind == RECORD_EXIT)
        classifier_exit(reader->classifier, head->pid, time, head->number);
    else
        classifier_doubt(reader->classifier, head->pid, strings[0]);
}

static const char *next_bytes(const struct lane_reader *reader, size_t lane)
{
    return reader->lanes->lanes[lane].bytes + reader->taken[lane] % LANE_SIZE;
}

static uint64_t next_sequence(const struct lane_reader *reader, size_t lane)
{
    uint64_t sequence;
    memcpy(&sequence, next_bytes(reader, lane), sizeof sequence);
    return sequence;
}

/*
 * A record whose number is below `limit` was numbered before we began. All that caused it was
 * finished before that, so it is in the lanes too.
 */
bool lanes_empty(struct lane_reader *reader)
{
    struct file_lanes *lanes = reader->lanes;
    uint64_t limit = __atomic_load_n(&lanes->sequence, __ATOMIC_SEQ_CST);
    uint32_t ends[LANE_COUNT], active = 0;
    for (size_t i = 0; i < LANE_COUNT; i++) {
        ends[i] = __atomic_load_n(&lanes->lanes[i].written, __ATOMIC_ACQUIRE);
        active |= (uint32_t)(ends[i] != reader->taken[i]) << i;
    }
    bool found = active;
    while (active) {
        size_t first = __builtin_ctz(active);
        for (uint32_t rest = active & (active - 1); rest; rest &= rest - 1)
            if (next_sequence(reader, __builtin_ctz(rest)) < next_sequence(reader, first))
                first = __builtin_ctz(rest);
        struct record_copy record;
        uint32_t available = ends[first] - reader->taken[first];
        if (available > LANE_SIZE || !copy_record(next_bytes(reader, first), available, &record) ||
            record.head.sequence >= __atomic_load_n(&lanes->sequence, __ATOMIC_RELAXED)) {
            classifier_doubt(reader->classifier, 0, "a program wrote over the tracer's memory");
            reader->taken[first] = ends[first];
        } else if (record.head.sequence >= limit) {
            break;
        } else {
            take(reader, &record);
            reader->taken[first] += record_size(&record.head);
        }
        __atomic_store_n(&lanes->lanes[first].taken, reader->taken[first], __ATOMIC_RELEASE);
        if (reader->taken[first] == ends[first])
            active &= ~(1U << first);
    }
    return found;
}
