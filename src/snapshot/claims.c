#include "snapshot/claims.h"

GArray *claims_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(struct claim));
}

struct unclaimed unclaimed_make(const GArray *resident, const GArray *swapped, const GArray *copied)
{
    return (struct unclaimed){{g_array_copy((GArray *)resident), g_array_copy((GArray *)swapped),
                               g_array_copy((GArray *)copied)}};
}

void unclaimed_clear(struct unclaimed *unclaimed)
{
    for (size_t place = 0; place < PAGE_PLACES; place++)
        g_array_unref(unclaimed->runs[place]);
}

static void keep(GArray *runs, uint64_t start, uint64_t end)
{
    if (start < end)
        g_array_append_val(runs, ((struct page_run){start, end}));
}

void unclaimed_give_from(struct unclaimed *unclaimed, enum page_place place, GArray *claims)
{
    g_autoptr(GArray) runs = unclaimed->runs[place];
    GArray *left = unclaimed->runs[place] = g_array_new(FALSE, FALSE, sizeof(struct page_run));
    size_t next = 0;
    for (size_t i = 0; i < runs->len; i++) {
        struct page_run run = g_array_index(runs, struct page_run, i);
        for (; next < claims->len; next++) {
            struct claim *claim = &g_array_index(claims, struct claim, next);
            uint64_t start = MAX(claim->start, run.start), end = MIN(claim->end, run.end);
            if (start < end) {
                keep(left, run.start, start);
                claim->got.in[place] += (int64_t)(end - start);
                run.start = end;
            }
            if (claim->end > run.end)
                break;
        }
        keep(left, run.start, run.end);
    }
}

void unclaimed_give(struct unclaimed *unclaimed, GArray *claims)
{
    for (enum page_place place = 0; place < PAGE_PLACES; place++)
        unclaimed_give_from(unclaimed, place, claims);
}

bool unclaimed_has(const struct unclaimed *unclaimed, uint64_t start, uint64_t end)
{
    for (size_t place = 0; place < PAGE_PLACES; place++) {
        const GArray *runs = unclaimed->runs[place];
        size_t first = page_runs_after(runs, start);
        if (first < runs->len && g_array_index(runs, struct page_run, first).start < end)
            return true;
    }
    return false;
}
