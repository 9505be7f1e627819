#include "import/input.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "import/decompressor.h"
#include "import/scan.h"

enum {
    READ_SIZE = 64 << 10,
    NEAR = 4096,
    LONGEST_LINE = 64 << 20,
};

struct input {
    char *name;
    int fd, failure;
    bool is_regular, has_ended, has_endless_line;
    uint64_t bytes_read;
    /* Where the bytes come from in place of `fd`; both are NULL for a plain file. */
    struct input *packed;
    struct decompressor *decompressor;
    GString *buffer;
    size_t taken; /* bytes at the start of the buffer */
    GIConv converter;
    GString *encoded; /* read and not yet converted; NULL if there is no converter */
    char line_end;
    size_t line_number;
};

static struct input *input_new(const char *name, int fd, GError **error)
{
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0) {
        fail_errno(error, "cannot open %s", name);
        return NULL;
    }
    struct input *input = g_new(struct input, 1);
    *input = (struct input){.name = g_strdup(name),
                            .fd = fd,
                            .is_regular = S_ISREG(status.st_mode),
                            .buffer = g_string_new(NULL),
                            .line_end = '\n'};
    return input;
}

/* Takes over `file`, which may be NULL. */
static struct input *unpack(struct input *file)
{
    struct decompressor *decompressor = file ? decompressor_new(file) : NULL;
    if (!decompressor)
        return file;
    struct input unpacked = {.name = g_strdup(file->name),
                             .is_regular = file->is_regular,
                             .packed = file,
                             .decompressor = decompressor,
                             .buffer = g_string_new(NULL),
                             .line_end = '\n'};
    return g_memdup2(&unpacked, sizeof unpacked);
}

struct input *input_open(const char *path, GError **error)
{
    if (g_str_equal(path, "-")) {
        struct input *input = input_new("the standard input", dup(STDIN_FILENO), error);
        if (input)
            input->is_regular = false;
        return unpack(input);
    }
    if (g_str_has_prefix(path, "http://") || g_str_has_prefix(path, "https://")) {
        fail(error, ERROR_USAGE, "%s is a URL, and no file: curl URL | proclens report -", path);
        return NULL;
    }
    return unpack(input_new(path, file_open_stream(path), error));
}

struct input *input_open_side_file(const char *path, GError **error)
{
    struct stat status;
    if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        fail(error, ERROR_FAILED, "%s is not a regular file, so it is not read", path);
        return NULL;
    }
    return input_new(path, open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_NOFOLLOW | O_CLOEXEC),
                     error);
}

void input_free(struct input *input)
{
    if (input->encoded) {
        g_iconv_close(input->converter);
        g_string_free(input->encoded, TRUE);
    }
    g_string_free(input->buffer, TRUE);
    if (input->packed) {
        decompressor_free(input->decompressor);
        input_free(input->packed);
    } else {
        close(input->fd);
    }
    g_free(input->name);
    g_free(input);
}

const char *input_name(const struct input *input)
{
    return input->name;
}

const char *input_origin(const struct input *input)
{
    return input->is_regular ? input->name : NULL;
}

const char *input_path(const struct input *input)
{
    return input->packed ? NULL : input_origin(input);
}

uint64_t input_stored_size(const struct input *input)
{
    return (input->packed ?: input)->bytes_read;
}

const char *input_damage(const struct input *input)
{
    return input->packed ? decompressor_damage(input->decompressor) : NULL;
}

/* Leaves half a character for the next time. Windows allows half a surrogate pair in a name. */
static void convert(struct input *input)
{
    GString *buffer = input->buffer;
    char *from = input->encoded->str;
    size_t left = input->encoded->len, start = buffer->len, room = 2 * left;
    char *to = g_string_set_size(buffer, start + room)->str + start;
    while (g_iconv(input->converter, &from, &left, &to, &room) == (size_t)-1 && errno == EILSEQ) {
        *to++ = '?';
        room--;
        from += 2;
        left -= 2;
    }
    g_string_truncate(buffer, (size_t)(to - buffer->str));
    g_string_erase(input->encoded, 0, from - input->encoded->str);
}

static size_t read_piece(struct input *input, char *bytes)
{
    if (input->packed) {
        size_t count = decompressor_read(input->decompressor, bytes, READ_SIZE);
        input->failure = input->packed->failure;
        return count;
    }
    ssize_t count = TEMP_FAILURE_RETRY(read(input->fd, bytes, READ_SIZE));
    input->failure = count < 0 ? errno : 0;
    return (size_t)MAX(count, 0);
}

static void read_more(struct input *input)
{
    g_string_erase(input->buffer, 0, (gssize)input->taken);
    input->taken = 0;
    GString *target = input->encoded ?: input->buffer;
    size_t start = target->len;
    g_string_set_size(target, start + READ_SIZE);
    size_t count = read_piece(input, target->str + start);
    input->bytes_read += count;
    input->has_ended = count == 0;
    g_string_truncate(target, start + count);
    if (input->encoded)
        convert(input);
}

static struct span unread(const struct input *input)
{
    const GString *buffer = input->buffer;
    return (struct span){buffer->str + input->taken, buffer->str + buffer->len};
}

struct span input_peek(struct input *input, size_t size)
{
    while (span_length(unread(input)) < size && !input->has_ended)
        read_more(input);
    struct span bytes = unread(input);
    return (struct span){bytes.at, bytes.at + MIN(size, span_length(bytes))};
}

void input_skip(struct input *input, size_t size)
{
    input->taken += span_length(input_peek(input, size));
}

gboolean input_check(const struct input *input, GError **error)
{
    if (input->has_endless_line)
        return fail(error, ERROR_FAILED, "%s: line %zu is longer than %d MiB", input->name,
                    input->line_number, LONGEST_LINE >> 20);
    errno = input->failure;
    return !input->failure || fail_errno(error, "cannot read %s", input->name);
}

void input_begin_text(struct input *input)
{
    struct span head = input_peek(input, NEAR);
    if (scan_starts(head, "\xff\xfe") || scan_starts(head, "\xfe\xff")) {
        input->converter = g_iconv_open("UTF-8", "UTF-16");
        if (input->converter == (GIConv)-1)
            return;
        input->encoded = g_string_erase(input->buffer, 0, (gssize)input->taken);
        input->buffer = g_string_new(NULL);
        input->taken = 0;
        convert(input);
    } else if (scan_starts(head, "\xef\xbb\xbf")) {
        input_skip(input, strlen("\xef\xbb\xbf"));
    }
    head = input_peek(input, NEAR);
    const char *carriage_return = scan_find(head, "\r");
    if (!scan_find(head, "\n") && carriage_return && carriage_return + 1 < head.end)
        input->line_end = '\r';
}

bool input_take_line(struct input *input, struct span *line)
{
    const char *end;
    for (size_t searched = 0;; read_more(input)) {
        *line = unread(input);
        end = memchr(line->at + searched, input->line_end, span_length(*line) - searched);
        searched = span_length(*line);
        if (end || input->has_ended || searched > LONGEST_LINE)
            break;
    }
    if (line->at == line->end || (!end && input_damage(input)))
        return false;
    if (!end && span_length(*line) > LONGEST_LINE)
        input->has_ended = input->has_endless_line = true;
    line->end = end ? end + 1 : line->end;
    input->taken += span_length(*line);
    input->line_number++;
    scan_trim_end(line);
    return true;
}

size_t input_line_number(const struct input *input)
{
    return input->line_number;
}
