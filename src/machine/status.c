#include "machine/status.h"

#include "base/fields.h"
#include "machine/process.h"
#include "profile/metric.h"

static int64_t amount_of(struct span value)
{
    int64_t amount;
    bool is_size;
    return span_read_amount(value, &amount, &is_size) ? amount : METRIC_UNKNOWN;
}

/* Uid: REAL EFFECTIVE SAVED FILE_SYSTEM */
static int64_t effective_id(struct span value)
{
    struct span real, effective;
    span_take_word(&value, &real);
    span_take_word(&value, &effective);
    return amount_of(effective);
}

/* NSpid: one id for each PID namespace, the innermost last */
static int64_t innermost_id(struct span value)
{
    struct span last = value;
    for (struct span word; span_take_word(&value, &word);)
        last = word;
    return amount_of(last);
}

bool process_status_parse(const char *text, struct process_status *status)
{
    *status = (struct process_status){
        METRIC_UNKNOWN, METRIC_UNKNOWN, METRIC_UNKNOWN, METRIC_UNKNOWN, METRIC_UNKNOWN,
        METRIC_UNKNOWN, METRIC_UNKNOWN, METRIC_UNKNOWN, METRIC_UNKNOWN, METRIC_UNKNOWN};
    struct span rest = {text, text + strlen(text)}, line, name;
    while (span_take_line(&rest, &line)) {
        if (!span_take_field_name(&line, &name))
            continue;
        if (span_is(name, "Tgid"))
            status->pid = amount_of(line);
        else if (span_is(name, "Uid"))
            status->user = effective_id(line);
        else if (span_is(name, "VmSize"))
            status->vm = amount_of(line);
        else if (span_is(name, "VmRSS"))
            status->rss = amount_of(line);
        else if (span_is(name, "VmSwap"))
            status->swap = amount_of(line);
        else if (span_is(name, "HugetlbPages"))
            status->hugetlb = amount_of(line);
        else if (span_is(name, "VmPTE"))
            status->page_tables = amount_of(line);
        else if (span_is(name, "PPid"))
            status->parent_pid = amount_of(line);
        else if (span_is(name, "NSpid"))
            status->own_tid = innermost_id(line);
        else if (span_is(name, "voluntary_ctxt_switches"))
            status->waits = amount_of(line);
    }
    return status->pid > 0;
}

bool process_read_status(int process_fd, struct process_status *status)
{
    g_autofree char *text = process_read(process_fd, "status", NULL);
    return process_status_parse(text ?: "", status);
}
