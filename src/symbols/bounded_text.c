#include "symbols/bounded_text.h"

#include <glib.h>

#include "symbols/time_limit.h"

#define LONGEST_TEXT (4 << 20)
#define LONGEST_UNTIMED_SYMBOL                                                                     \
    128 /* too short to take long, and a timer costs more than the work */
#define TIME_LIMIT_MILLISECONDS 250

struct printing {
    text_printer *printer;
    const void *subject;
    char *text; /* never grown while the printer runs, which may be interrupted */
    size_t length, capacity;
    bool succeeded;
};

static void append(const char *text, size_t length, void *context)
{
    struct printing *work = context;
    if (work->length + length <= work->capacity)
        memcpy(work->text + work->length, text, length);
    work->length += length;
    if (work->length > LONGEST_TEXT)
        time_limit_give_up();
}

static void print(void *context)
{
    struct printing *work = context;
    work->length = 0;
    work->succeeded = work->printer(work->subject, append, work);
}

char *bounded_text(text_printer *printer, const void *subject, size_t symbol_length, bool *exceeded)
{
    unsigned limit = symbol_length > LONGEST_UNTIMED_SYMBOL ? TIME_LIMIT_MILLISECONDS : 0;
    struct printing work = {
        .printer = printer, .subject = subject, .length = 4 * symbol_length + 256};
    do {
        work.capacity = work.length;
        work.text = g_realloc(work.text, work.capacity + 1);
        *exceeded = !time_limit_run(limit, print, &work);
        if (*exceeded || !work.succeeded) {
            g_free(work.text);
            return NULL;
        }
    } while (work.length > work.capacity);
    work.text[work.length] = '\0';
    return g_realloc(work.text, work.length + 1);
}
