/* The page, with all that it is going to ask. Each answer is packed until it is asked for. */
#include <libdeflate.h>

#include "base/parallel.h"
#include "base/text.h"
#include "view/answers/answers.h"
#include "view/format.h"
#include "view/json.h"
#include "view/page.h"
#include "view/rules.h"

/* The page knows its one recording by this id. */
#define ADDRESS_START "api/recordings/file"
#define COMPRESSION_LEVEL 6

static char *pack(const GString *body)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(COMPRESSION_LEVEL);
    size_t room = libdeflate_gzip_compress_bound(compressor, body->len);
    g_autofree guchar *packed = g_malloc(room);
    size_t size = libdeflate_gzip_compress(compressor, body->str, body->len, packed, room);
    libdeflate_free_compressor(compressor);
    return g_base64_encode(packed, size);
}

/* A failure is kept too, so that the page can say why a view is not there. */
static void append_answer(GString *text, struct question question, const struct asking *asking)
{
    g_autoptr(GString) body = g_string_new(NULL);
    g_autoptr(GError) failure = NULL;
    g_autofree char *address = g_strconcat(ADDRESS_START, asking->address, NULL);
    struct output output = {.text = body};
    question.parameters = asking->parameters;
    text_append_json(text, address);
    if (answer_write(asking->answer, &question, &output, &failure)) {
        g_autofree char *packed = pack(body);
        json_append_string(text, ":{\"type\":", asking->answer->media_type ?: "application/json");
        json_append_string(text, ",\"gzip\":", packed);
    } else {
        json_append_string(text, ":{\"error\":", failure->message);
    }
    g_string_append_c(text, '}');
    g_clear_pointer(&output.warnings, g_ptr_array_unref);
}

struct answering {
    const struct question *question;
    struct progress *progress;
    GString *text;
    /* Of one batch. */
    const GArray *askings;
    char **members; /* of the JSON object, one for each asking */
};

static void answer_one(void *context, size_t index)
{
    const struct answering *answering = context;
    GString *member = g_string_new(NULL);
    append_answer(member, *answering->question,
                  &g_array_index(answering->askings, struct asking, index));
    answering->members[index] = g_string_free(member, FALSE);
}

static void answer_batch(void *context, const GArray *askings, size_t done, size_t total)
{
    struct answering batch = *(const struct answering *)context;
    progress_report(batch.progress, "preparing views", done, total);
    g_auto(GStrv) members = batch.members = g_new0(char *, askings->len + 1);
    batch.askings = askings;
    parallel_for(askings->len, answer_one, &batch);
    for (char **member = members; *member; member++)
        g_string_append_printf(batch.text, "%s%s",
                               batch.text->str[batch.text->len - 1] == '{' ? "" : ",\n", *member);
}

static void append_answers(GString *text, const struct question *question,
                           struct progress *progress)
{
    g_string_append(text, ",\"answers\":{");
    answers_list_askings(question, answer_batch,
                         &(struct answering){question, progress, .text = text});
    progress_report(progress, NULL, 0, 0);
    g_string_append_c(text, '}');
}

static void append_pair(GString *text, const char *name, const char *value)
{
    json_append_string(text, text->str[text->len - 1] == '[' ? "[" : ",[", name);
    json_append_string(text, ",", value);
    g_string_append_c(text, ']');
}

/* The options that hold for every answer, for the page's controls to show. */
static void append_fixed(GString *text, const struct question *question)
{
    const struct parameters *options = question->parameters;
    g_string_append(text, "\"fixed\":[");
    if (question->base) {
        const struct recording *base = subject_recordings(question->base)->pdata[0];
        append_pair(text, "base", text_base_name(base->source ?: "another recording"));
    }
    if (question->rules)
        append_pair(text, "rules", text_base_name(question->rules->name));
    for (size_t i = 0; i < options->names->len; i++)
        if (!g_strv_contains((const char *[]){"profile", "metric", NULL}, options->names->pdata[i]))
            append_pair(text, options->names->pdata[i], options->values->pdata[i]);
    g_string_append_c(text, ']');
}

gboolean html_write(const struct view *view, struct output *output, GError **error G_GNUC_UNUSED)
{
    const struct query *query = view->query;
    const GPtrArray *shown = query->shown.recordings, *earlier = query->base.recordings;
    OWNED(subject) subject = subject_new((GPtrArray *)shown);
    OWNED(subject) base = earlier && earlier != shown ? subject_new((GPtrArray *)earlier) : NULL;
    OWNED(parameters) options = parameters_copy(query->options);
    g_autofree char *snapshot = g_strdup_printf("%u", query->base.snapshot);
    if (query->base.snapshot)
        parameters_add(options, "base_snapshot", snapshot);
    struct question question = {
        .subject = subject, .parameters = options, .base = base, .rules = query->rules};

    g_autoptr(GString) text = g_string_new("{");
    append_fixed(text, &question);
    append_answers(text, &question, query->progress);
    page_append(output->text, g_string_append_c(text, '}')->str);
    return TRUE;
}
