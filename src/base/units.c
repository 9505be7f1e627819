#include "base/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdbool.h>

#include "base/error.h"

#define KIBI(power) (INT64_C(1) << (10 * (power)))
#define MILLION INT64_C(1000000)
#define BILLION INT64_C(1000000000)

struct scale {
    int64_t factor;
    const char *shown; /* NULL if it is only read */
    const char *spellings[6];
};

/* In each table, the scales that are shown come first, in rising order. */
static const struct scale sizes[] = {
    {1, "B", {"", "b", "byte", "bytes"}},
    {KIBI(1), "KiB", {"k", "ki", "kib"}},
    {KIBI(2), "MiB", {"m", "mi", "mib"}},
    {KIBI(3), "GiB", {"g", "gi", "gib"}},
    {KIBI(4), "TiB", {"t", "ti", "tib"}},
    {KIBI(5), "PiB", {"p", "pi", "pib"}},
    {KIBI(6), "EiB", {"e", "ei", "eib"}},
    {1000, NULL, {"kb"}},
    {MILLION, NULL, {"mb"}},
    {BILLION, NULL, {"gb"}},
    {1000 * BILLION, NULL, {"tb"}},
    {MILLION * BILLION, NULL, {"pb"}},
    {0},
};

static const struct scale times[] = {
    {1, "ns", {"ns"}},
    {1000, "µs", {"us", "µs", "μs"}},
    {MILLION, "ms", {"ms", "msec"}},
    {BILLION, "s", {"", "s", "sec", "secs", "second", "seconds"}},
    {60 * BILLION, "min", {"m", "min", "mins", "minute", "minutes"}},
    {3600 * BILLION, "h", {"h", "hr", "hour", "hours"}},
    {86400 * BILLION, NULL, {"d", "day", "days"}},
    {0},
};

static const struct scale counts[] = {
    {1, NULL, {""}}, {1000, NULL, {"k"}}, {MILLION, NULL, {"m"}}, {BILLION, NULL, {"g"}}, {0},
};

static const struct {
    const char *name, *expected;
    const struct scale *scales;
} units[] = {
    [UNIT_BYTES] = {"bytes", "a size, such as 512k, 1.5GiB or 100MB", sizes},
    [UNIT_NANOSECONDS] = {"nanoseconds", "a time, such as 250ms, 10s or 1m30s", times},
    [UNIT_COUNT] = {"count", "a count, such as 500, 10,000 or 2M", counts},
};

const char *unit_name(enum unit unit)
{
    return units[unit].name;
}

static void skip_spaces(const char **at)
{
    while (g_ascii_isspace(**at))
        ++*at;
}

/* Only between groups of three, so that `1,5` is never taken for 15. */
static bool is_separator(const char *at)
{
    return (*at == ',' || *at == '_') && strspn(at + 1, "0123456789") == 3;
}

/* A long double holds every int64_t exactly. */
static bool read_number(const char **at, long double *number)
{
    bool has_digits = false;
    *number = 0;
    for (; g_ascii_isdigit(**at) || (has_digits && is_separator(*at)); ++*at) {
        if (g_ascii_isdigit(**at))
            *number = *number * 10 + (**at - '0');
        has_digits = true;
    }
    if (**at != '.')
        return has_digits;
    long double weight = 1;
    for (++*at; g_ascii_isdigit(**at); ++*at) {
        weight /= 10;
        *number += weight * (**at - '0');
        has_digits = true;
    }
    return has_digits;
}

static const struct scale *read_scale(const char **at, const struct scale *scales)
{
    size_t length = strcspn(*at, "0123456789. \t\r\n");
    for (const struct scale *scale = scales; scale->factor; scale++) {
        for (size_t i = 0; i < G_N_ELEMENTS(scale->spellings) && scale->spellings[i]; i++) {
            const char *spelling = scale->spellings[i];
            if (strlen(spelling) == length && g_ascii_strncasecmp(spelling, *at, length) == 0) {
                *at += length;
                return scale;
            }
        }
    }
    return NULL;
}

/* A time may have several parts, each in a smaller unit than the one before. */
static bool read_amount(enum unit unit, const char *at, long double *amount)
{
    int64_t larger = INT64_MAX;
    *amount = 0;
    skip_spaces(&at);
    do {
        long double number;
        if (!read_number(&at, &number))
            return false;
        skip_spaces(&at);
        const char *suffix = at;
        const struct scale *scale = read_scale(&at, units[unit].scales);
        bool is_alone = larger == INT64_MAX && !*at;
        if (!scale || scale->factor >= larger || (at == suffix && !is_alone))
            return false;
        larger = scale->factor;
        *amount += number * scale->factor;
        skip_spaces(&at);
    } while (*at && unit == UNIT_NANOSECONDS);
    return !*at;
}

gboolean unit_parse(enum unit unit, const char *text, int64_t *value, GError **error)
{
    long double amount;
    if (!read_amount(unit, text, &amount))
        return fail(error, ERROR_USAGE, "'%s' is not %s", text, units[unit].expected);
    if (roundl(amount) >= 0x1p63L)
        return fail(error, ERROR_USAGE, "'%s' is too large", text);
    *value = llroundl(amount);
    return TRUE;
}

static struct unit_text format_count(const char *sign, uint64_t magnitude)
{
    struct unit_text result;
    char digits[24];
    int length = g_snprintf(digits, sizeof digits, "%" PRIu64, magnitude);
    char *at = g_stpcpy(result.text, sign);
    for (int i = 0; i <= length; i++) {
        if (i > 0 && i < length && (length - i) % 3 == 0)
            *at++ = ',';
        *at++ = digits[i];
    }
    return result;
}

struct unit_text unit_format(enum unit unit, int64_t value)
{
    const char *sign = value < 0 ? "-" : "";
    uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    if (unit == UNIT_COUNT)
        return format_count(sign, magnitude);

    /* Moves up a scale as soon as rounding would reach it. */
    const struct scale *scale = units[unit].scales;
    while (scale[1].shown && magnitude >= (uint64_t)(scale[1].factor - scale->factor / 2))
        scale++;
    double amount = (double)magnitude / (double)scale->factor;
    const char *three_digits = amount < 9.995 ? "%.2f" : amount < 99.95 ? "%.1f" : "%.0f";
    char number[24];
    g_ascii_formatd(number, sizeof number, scale->factor == 1 ? "%.0f" : three_digits, amount);
    struct unit_text result;
    g_snprintf(result.text, sizeof result.text, "%s%s %s", sign, number, scale->shown);
    return result;
}
