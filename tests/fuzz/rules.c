/* Rule files and suppressions, applied to a few stacks and mappings. */
#include "fuzz.h"
#include "heap/leaks/suppressions.h"
#include "jobs/open.h"

static GPtrArray *open_text(const char *text)
{
    char *path = (char *)fuzz_write("sample", cursor_over(text, strlen(text)));
    return open_files((char *[]){path, NULL}, &(struct import_options){.is_upload = true}, NULL,
                      NULL);
}

static GPtrArray *sample(bool of_stacks)
{
    static GPtrArray *stacks, *mappings;
    stacks = stacks ?: open_text("main;load;parse;malloc 70\nmain;draw;a::b<int> 9\nrun 1\n");
    mappings = mappings
                   ?: open_text("1000-3000 r-xp 00000000 08:01 7 /lib/libc.so.6\nRss: 4 kB\n"
                                "5000-9000 rw-p 00000000 00:00 0 [heap]\nRss: 8 kB\n");
    return of_stacks ? stacks : mappings;
}

void fuzz_rules(struct cursor input)
{
    g_autoptr(GError) error = NULL;
    OWNED(rules) rules = rules_parse("input", (const char *)input.at, cursor_left(&input), &error);
    g_assert_true(!rules != !error);
    if (rules)
        fuzz_show(sample(rules->trees[SUBJECT_STACKS]), rules);
}

void fuzz_suppressions(struct cursor input)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    g_ptr_array_add(paths, (char *)fuzz_write("input", input));
    g_autoptr(GError) error = NULL;
    OWNED(suppressions) suppressions = suppressions_read(paths, &error);
    g_assert_true(!suppressions != !error);
    const struct recording *recording = sample(true)->pdata[0];
    for (uint32_t frame = 1; suppressions && frame < recording->frames.list->len; frame++)
        suppressions_match(suppressions, &recording->frames, frame);
}
