/* The lines that the overviews of waits share. */
#pragma once

#include "view/output.h"
#include "view/waits/ranking.h"

/* A kind with less than this part of the leader gets no list, and so does such a site. */
enum {
    WAIT_SMALLEST_PART = 100
};

struct unit_text wait_time_text(int64_t delay);

/* One line. The text has to be safe for a terminal already. */
void wait_print_heading(struct output *output, const char *label, const char *text);

/* The largest of an array of struct ranked_wait that have this purpose, as shares of `whole`. */
void wait_print_sites(struct output *output, const GArray *sites, enum wait_purpose purpose,
                      int64_t whole, size_t most);

/* A label without its brackets. Neither function escapes anything. */
void wait_append_label(GString *text, const char *label);
/* What a native program waited for: "mutex accounts", or "fdatasync on file /var/log/x". */
void wait_append_subject(GString *text, const struct wait_verdict *verdict);
