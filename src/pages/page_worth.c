#include "pages/page_worth.h"

#include "profile/metric.h"

static struct amounts in_ram(double rss, double pss, double uss, double written, double exclusive)
{
    return (struct amounts){{[AMOUNT_RSS] = rss,
                             [AMOUNT_MAPPED] = rss,
                             [AMOUNT_PSS] = pss,
                             [AMOUNT_EFFECTIVE_MAPPED] = pss,
                             [AMOUNT_USS] = uss,
                             [AMOUNT_SOLE_MAPPED] = uss,
                             [AMOUNT_WRITTEN] = written,
                             [AMOUNT_EXCLUSIVE] = exclusive}};
}

static struct amounts in_swap(double swap, double swap_pss, double sole, double exclusive)
{
    return (struct amounts){{[AMOUNT_SWAP] = swap,
                             [AMOUNT_MAPPED] = swap,
                             [AMOUNT_SWAP_PSS] = swap_pss,
                             [AMOUNT_EFFECTIVE_MAPPED] = swap_pss,
                             [AMOUNT_SOLE_MAPPED] = sole,
                             [AMOUNT_EXCLUSIVE] = exclusive}};
}

static struct amounts swapped_page_worth(const struct frame_use *use,
                                         const struct mapping_hints *hints)
{
    if (hints->swap_is_sole)
        return in_swap(1, 1, 1, 1);
    if (use && hints->swap_is_chosen)
        return in_swap(1, 1.0 / use->chosen, use->chosen == 1, 1.0 / use->chosen);
    return in_swap(1, hints->swap_pss, use && use->chosen > 1 ? 0 : NAN, NAN);
}

struct amounts page_worth(uint64_t word, const struct frame_use *use,
                          const struct mapping_hints *hints)
{
    if (!(word & PAGEMAP_PRESENT))
        return swapped_page_worth(use, hints);
    double written = !(word & PAGEMAP_FILE);
    if (word & PAGEMAP_SOLE)
        return in_ram(1, 1, 1, written, 1);
    if (!use)
        return in_ram(1, hints->shared_pss, 0, written, NAN);
    if (!use->mappers)
        return (struct amounts){0};
    /* A process may have let go of the page since its tables were read. */
    uint32_t mappers = MAX(use->mappers, use->chosen);
    double share = 1.0 / mappers;
    return in_ram(1, share, mappers == 1, written, mappers == use->chosen ? share : 0);
}

struct amounts swap_worth(double swap, double swap_pss)
{
    double sole = swap_pss == swap ? swap : NAN;
    return in_swap(swap, swap_pss, sole, sole);
}

static double counter(int64_t value)
{
    return value == METRIC_UNKNOWN ? NAN : (double)value;
}

struct amounts mapping_worth(const struct mapping *mapping)
{
    double rss = counter(mapping->rss);
    double uss = counter(metric_add(mapping->private_clean, mapping->private_dirty));
    struct amounts worth = in_ram(rss, counter(mapping->pss), uss, counter(mapping->anonymous),
                                  uss == rss ? uss : NAN);
    struct amounts swapped = swap_worth(counter(mapping->swap), counter(mapping->swap_pss));
    amounts_add(&worth, &swapped, 1);
    worth.of[AMOUNT_HUGETLB] = mapping->flags & MAPPING_HUGETLB ? counter(mapping->hugetlb) : 0;
    return worth;
}
