/*
 * Turns amounts at addresses into rows. A page that holds several symbols is first added up over
 * all the processes that go to the same rows, and only then split.
 */
#pragma once

#include "pages/rows.h"

/* Where a part of a mapping is charged. The layout supplies segment, section and symbol. */
struct account {
    struct page_path path;
    struct elf_layout *layout; /* NULL for memory that belongs to no file */
};

struct ledger;

struct ledger *ledger_new(const struct pages_request *request, uint32_t page_size,
                          struct recording *recording);
void ledger_free(struct ledger *ledger);
DEFINE_OWNED(ledger)

/* Each byte of whole pages, at the layout's addresses, counts for `each`. */
void ledger_charge_pages(struct ledger *ledger, const struct account *account,
                         struct page_run pages, const struct amounts *each);

/* The same for a range that is likely to come again as it is, such as a whole mapping. */
void ledger_charge_range(struct ledger *ledger, const struct account *account,
                         struct page_run range, const struct amounts *each);

/* Splits what was charged, and adds it to the recording. */
void ledger_settle(struct ledger *ledger);
