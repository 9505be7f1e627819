#include "base/units.h"
#include "base/error.h"

struct amount {
    enum unit unit;
    const char *text;
    int64_t value;
};

static void test_parse(void)
{
    static const struct amount cases[] = {
        {UNIT_BYTES, "0", 0},
        {UNIT_BYTES, "512k", 524288},
        {UNIT_BYTES, " 1.5 GiB ", 1610612736},
        {UNIT_BYTES, ".5gib", 536870912},
        {UNIT_BYTES, "100MB", 100000000},
        {UNIT_BYTES, "1,024 Bytes", 1024},
        {UNIT_BYTES, "9223372036854775807", INT64_MAX},
        {UNIT_NANOSECONDS, "10", 10000000000},
        {UNIT_NANOSECONDS, "0.1", 100000000},
        {UNIT_NANOSECONDS, "250MS", 250000000},
        {UNIT_NANOSECONDS, "3µs", 3000},
        {UNIT_NANOSECONDS, "1m30s", 90000000000},
        {UNIT_NANOSECONDS, "1 h 1 min", 3660000000000},
        {UNIT_COUNT, "10,000", 10000},
        {UNIT_COUNT, "2.5M", 2500000},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        int64_t value = -1;
        g_assert_true(unit_parse(cases[i].unit, cases[i].text, &value, NULL));
        g_assert_cmpint(value, ==, cases[i].value);
    }
}

static void test_refuse(void)
{
    static const struct {
        enum unit unit;
        const char *text;
    } cases[] = {
        {UNIT_BYTES, ""},           {UNIT_BYTES, "k"},
        {UNIT_BYTES, "."},          {UNIT_BYTES, "-1"},
        {UNIT_BYTES, "1,5G"},       {UNIT_BYTES, "1k2"},
        {UNIT_BYTES, "5s"},         {UNIT_BYTES, "1.2.3"},
        {UNIT_BYTES, "8EiB"},       {UNIT_BYTES, "9223372036854775808"},
        {UNIT_NANOSECONDS, "1m30"}, {UNIT_NANOSECONDS, "1s1m"},
        {UNIT_NANOSECONDS, "1 2"},  {UNIT_NANOSECONDS, "999999d"},
        {UNIT_COUNT, "1KiB"},       {UNIT_COUNT, "nan"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        int64_t value;
        g_autoptr(GError) error = NULL;
        g_assert_false(unit_parse(cases[i].unit, cases[i].text, &value, &error));
        g_assert_error(error, PROCLENS_ERROR, ERROR_USAGE);
        g_assert_nonnull(strstr(error->message, cases[i].text));
    }
}

static void test_format(void)
{
    static const struct amount cases[] = {
        {UNIT_BYTES, "0 B", 0},
        {UNIT_BYTES, "1023 B", 1023},
        {UNIT_BYTES, "1.00 KiB", 1024},
        {UNIT_BYTES, "10.0 KiB", 10239},
        {UNIT_BYTES, "1.00 MiB", 1048575},
        {UNIT_BYTES, "-1.50 GiB", -1610612736},
        {UNIT_BYTES, "-8.00 EiB", INT64_MIN},
        {UNIT_NANOSECONDS, "250 ms", 250000000},
        {UNIT_NANOSECONDS, "1.50 min", 90000000000},
        {UNIT_COUNT, "999", 999},
        {UNIT_COUNT, "-10,000", -10000},
        {UNIT_COUNT, "9,223,372,036,854,775,807", INT64_MAX},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct unit_text shown = unit_format(cases[i].unit, cases[i].value);
        g_assert_cmpstr(shown.text, ==, cases[i].text);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/units/parse", test_parse);
    g_test_add_func("/units/refuse", test_refuse);
    g_test_add_func("/units/format", test_format);
    return g_test_run();
}
