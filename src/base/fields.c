#include "base/fields.h"

static bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

static bool is_letter_up_to(char byte, char last)
{
    return (byte | ('a' - 'A')) >= 'a' && (byte | ('a' - 'A')) <= last;
}

static bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t';
}

void span_skip_blanks(struct span *text)
{
    const char *at = text->at;
    while (at < text->end && is_blank(*at))
        at++;
    text->at = at;
}

bool span_take_line(struct span *text, struct span *line)
{
    if (text->at == text->end)
        return false;
    const char *newline = memchr(text->at, '\n', span_length(*text));
    *line = (struct span){text->at, newline ?: text->end};
    text->at = newline ? newline + 1 : text->end;
    return true;
}

bool span_take_word(struct span *text, struct span *word)
{
    span_skip_blanks(text);
    const char *at = text->at;
    while (at < text->end && !is_blank(*at))
        at++;
    *word = (struct span){text->at, at};
    text->at = at;
    return word->at < word->end;
}

bool span_take_byte(struct span *text, char byte)
{
    bool is_there = text->at < text->end && *text->at == byte;
    text->at += is_there;
    return is_there;
}

bool span_take_number(struct span *text, unsigned base, uint64_t *number)
{
    const char *start = text->at, *at = start;
    uint64_t value = 0;
    for (; at < text->end && (is_digit(*at) || is_letter_up_to(*at, 'f')); at++) {
        unsigned digit = *at <= '9' ? *at - '0' : (*at | ('a' - 'A')) - 'a' + 10;
        if (digit >= base)
            break;
        if (__builtin_mul_overflow(value, base, &value) ||
            __builtin_add_overflow(value, digit, &value))
            return false;
    }
    text->at = at;
    *number = value;
    return at > start;
}

bool span_take_field_name(struct span *line, struct span *name)
{
    const char *at = line->at;
    while (at < line->end &&
           (is_letter_up_to(*at, 'z') || is_digit(*at) || *at == '_' || *at == '(' || *at == ')'))
        at++;
    if (at == line->at || at == line->end || *at != ':')
        return false;
    *name = (struct span){line->at, at};
    line->at = at + 1;
    return true;
}

bool span_read_amount(struct span value, int64_t *amount, bool *is_size)
{
    uint64_t number;
    struct span unit;
    span_skip_blanks(&value);
    if (!span_take_number(&value, 10, &number))
        return false;
    *is_size = span_take_word(&value, &unit);
    if (*is_size && (!span_is(unit, "kB") || span_take_word(&value, &unit)))
        return false;
    return !__builtin_mul_overflow(number, *is_size ? 1024 : 1, amount);
}
