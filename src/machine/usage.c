#include "machine/usage.h"

#include "base/error.h"
#include "base/fields.h"
#include "machine/process.h"
#include "profile/metric.h"

/* cpu0 USER NICE SYSTEM IDLE IOWAIT IRQ SOFTIRQ STEAL, and then guest times, which USER and NICE
   already hold. */
static void parse_cpu(GArray *cpus, struct span line)
{
    static const enum cpu_state states[] = {CPU_USER,   CPU_USER,   CPU_SYSTEM, CPU_IDLE,
                                            CPU_IOWAIT, CPU_SYSTEM, CPU_SYSTEM, CPU_STEAL};
    if (!span_take_byte(&line, 'c') || !span_take_byte(&line, 'p') || !span_take_byte(&line, 'u'))
        return;
    uint64_t number;
    struct cpu_times times = {.cpu = span_take_number(&line, 10, &number) ? (int)number : ALL_CPUS};
    for (size_t i = 0; i < G_N_ELEMENTS(states); i++) {
        span_skip_blanks(&line);
        if (span_take_number(&line, 10, &number))
            times.ticks[states[i]] += (int64_t)MIN(number, INT64_MAX >> 16);
    }
    g_array_append_val(cpus, times);
}

static void parse_memory(GArray *memory, struct span line)
{
    struct span name;
    struct memory_field field;
    bool is_size;
    if (!span_take_field_name(&line, &name) || !span_read_amount(line, &field.value, &is_size))
        return;
    field.name = g_strndup(name.at, span_length(name));
    g_array_append_val(memory, field);
}

static void memory_field_clear(void *item)
{
    g_free(((struct memory_field *)item)->name);
}

struct usage *usage_parse(const char *stat, const char *meminfo)
{
    struct usage *usage = g_new(struct usage, 1);
    usage->cpus = g_array_new(FALSE, FALSE, sizeof(struct cpu_times));
    usage->memory = g_array_new(FALSE, FALSE, sizeof(struct memory_field));
    g_array_set_clear_func(usage->memory, memory_field_clear);
    for (struct span text = {stat, stat + strlen(stat)}, line; span_take_line(&text, &line);)
        parse_cpu(usage->cpus, line);
    for (struct span text = {meminfo, meminfo + strlen(meminfo)}, line;
         span_take_line(&text, &line);)
        parse_memory(usage->memory, line);
    return usage;
}

struct usage *usage_read(struct machine *machine, GError **error)
{
    OWNED(machine)
    read = machine_read_one_ahead(machine, 0, (const char *[]){READ_FILE("meminfo"), NULL});
    PROCESS_FD proc_fd = machine_open_proc(read);
    g_autofree char *stat = process_read(proc_fd, "stat", NULL);
    g_autofree char *meminfo = process_read(proc_fd, "meminfo", NULL);
    if (stat || meminfo)
        return usage_parse(stat ?: "", meminfo ?: "");
    fail_errno(error, "cannot read /proc/stat or /proc/meminfo");
    machine_check(machine, error);
    return NULL;
}

void usage_free(struct usage *usage)
{
    g_array_unref(usage->cpus);
    g_array_unref(usage->memory);
    g_free(usage);
}

int64_t usage_memory(const struct usage *usage, const char *name)
{
    for (size_t i = 0; i < usage->memory->len; i++)
        if (g_str_equal(g_array_index(usage->memory, struct memory_field, i).name, name))
            return g_array_index(usage->memory, struct memory_field, i).value;
    return METRIC_UNKNOWN;
}

void cpu_shares_since(const struct usage *before, const struct cpu_times *now,
                      int64_t shares[CPU_STATE_COUNT])
{
    /* A CPU that has just come online has no earlier times. */
    const struct cpu_times *then = now;
    for (size_t i = 0; i < before->cpus->len; i++)
        if (g_array_index(before->cpus, struct cpu_times, i).cpu == now->cpu)
            then = &g_array_index(before->cpus, struct cpu_times, i);
    int64_t total = 0;
    /* The kernel's count of iowait can go down. */
    for (enum cpu_state state = 0; state < CPU_STATE_COUNT; state++)
        total += shares[state] = MAX(now->ticks[state] - then->ticks[state], 0);
    for (enum cpu_state state = 0; state < CPU_STATE_COUNT; state++)
        shares[state] = total ? (1000 * shares[state] + total / 2) / total : METRIC_UNKNOWN;
}
