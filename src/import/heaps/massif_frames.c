#include "import/heaps/massif_frames.h"

#include <inttypes.h>

#include "base/text.h"
#include "import/heaps/addresses.h"
#include "import/scan.h"
#include "symbols/demangle.h"

struct massif_frames {
    struct frames *list;
    struct address_book *book;
    GHashTable *known; /* by text */
    GString *text;
};

struct massif_frames *massif_frames_new(struct recording *recording,
                                        const struct import_options *options)
{
    struct massif_frames frames = {&recording->frames, address_book_new(recording, options),
                                   g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                                   g_string_new(NULL)};
    return g_memdup2(&frames, sizeof frames);
}

void massif_frames_free(struct massif_frames *frames)
{
    address_book_free(frames->book);
    g_hash_table_unref(frames->known);
    g_string_free(frames->text, TRUE);
    g_free(frames);
}

/* Cuts off the parentheses that end the text, and gives what was in them; else NULL. */
static char *cut_parentheses(char *text, bool follows_space)
{
    size_t length = strlen(text), depth = 0;
    for (size_t i = g_str_has_suffix(text, ")") ? length : 0; i-- > 1;) {
        depth += (text[i] == ')') - (text[i] == '(');
        if (depth)
            continue;
        if (follows_space && text[i - 1] != ' ')
            break;
        text[i - follows_space] = text[length - 1] = 0;
        return text + i + 1;
    }
    return NULL;
}

/* Our names have no parameters, symbol version or suffix of a clone. */
static char *shorten(char *function)
{
    static const char *const endings[] = {" [clone ", ") const"};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        char *ending = g_strrstr(function, endings[i]);
        if (ending && !strstr(ending, "::"))
            ending[*ending == ')'] = 0;
    }
    return cut_parentheses(function, false) ? g_strdup(function) : demangle(function);
}

static uint32_t add_frame(struct massif_frames *frames, struct span text)
{
    struct given_name name = {0};
    if (!scan_take_number(&text, &name.address) || !scan_take(&text, ": "))
        return frames_add_label(frames->list, "[below massif's threshold]");
    g_autofree char *function = scan_copy(text);
    char *place = cut_parentheses(function, true), *colon = place ? strrchr(place, ':') : NULL;
    if (place && g_str_has_prefix(place, "in ")) {
        name.path = place + strlen("in ");
    } else if (colon) {
        *colon = 0;
        name.file = place;
        name.line = (uint32_t)g_ascii_strtoull(colon + 1, NULL, 10);
    }
    /* Where the file was loaded is not recorded, so no offset can be given. */
    bool is_unknown = g_str_equal(function, "???");
    g_autofree char *shown =
        is_unknown ? g_strdup_printf("%s%s0x%" PRIx64, text_base_name(name.path ?: ""),
                                     name.path ? "@" : "", name.address)
                   : shorten(function);
    name.function = shown;
    /* valgrind gives the last byte of the call. */
    name.offset = ++name.address;
    uint32_t frame = address_book_add_frame(frames->book, &name);
    if (is_unknown)
        frames_get(frames->list, frame)->kind = FRAME_ADDRESS;
    return frame;
}

uint32_t massif_frames_find(struct massif_frames *frames, struct span text)
{
    g_string_truncate(frames->text, 0);
    if (scan_starts(text, "0x"))
        g_string_append_len(frames->text, text.at, (gssize)span_length(text));
    uint32_t frame = GPOINTER_TO_UINT(g_hash_table_lookup(frames->known, frames->text->str));
    if (!frame) {
        frame = add_frame(frames, scan_of(frames->text->str));
        g_hash_table_insert(frames->known, g_strdup(frames->text->str), GUINT_TO_POINTER(frame));
    }
    return frame;
}
