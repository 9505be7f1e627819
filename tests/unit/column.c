#include "profile/column.h"

/* Varints of every length, of both signs. */
static int64_t value_at(size_t index)
{
    static const int64_t extremes[] = {INT64_MIN, INT64_MAX, 0, -1};
    if (index < G_N_ELEMENTS(extremes))
        return extremes[index];
    return (int64_t)(index * 0x9e3779b97f4a7c15) >> (index % 64);
}

static struct column make_column(size_t count)
{
    struct column_writer writer = {0};
    for (size_t i = 0; i < count; i++)
        column_writer_add(&writer, value_at(i));
    return column_writer_finish(&writer);
}

/* Whether it was refused. If not, the values have to be right. */
static gboolean is_refused(const struct column *column)
{
    g_autoptr(GError) error = NULL;
    g_autofree int64_t *values = column_unpack(column, &error);
    g_assert_true(!values != !error);
    for (size_t i = 0; values && i < column->count; i++)
        g_assert_cmpint(values[i], ==, value_at(i));
    return !values;
}

static void test_round_trip(void)
{
    static const size_t counts[] = {0, 1, 4, COLUMN_BATCH + 1, 300000};
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        struct column column = make_column(counts[i]);
        g_assert_cmpuint(column.count, ==, counts[i]);
        g_assert_false(is_refused(&column));
        column_clear(&column);
    }
}

static void test_equal_values(void)
{
    struct column_writer writer = {0};
    for (size_t i = 0; i < 5000000; i++)
        column_writer_add(&writer, 1);
    struct column column = column_writer_finish(&writer);
    g_assert_cmpuint(g_bytes_get_size(column.packed), <, 1000);
    g_autofree int64_t *values = column_unpack(&column, NULL);
    g_assert_cmpint(values[column.count - 1], ==, 1);
    column_clear(&column);
}

static void test_damage(void)
{
    struct column whole = make_column(60);
    size_t size;
    const uint8_t *bytes = g_bytes_get_data(whole.packed, &size);
    for (size_t at = 0; at < size; at++) {
        g_autoptr(GBytes) cut = g_bytes_new(bytes, at);
        g_assert_true(is_refused(&(struct column){whole.count, cut}));
        uint8_t *changed = g_memdup2(bytes, size);
        changed[at] ^= 0xff;
        g_autoptr(GBytes) flipped = g_bytes_new_take(changed, size);
        g_assert_true(is_refused(&(struct column){whole.count, flipped}));
    }
    g_assert_true(is_refused(&(struct column){whole.count + 1, whole.packed}));
    g_assert_true(is_refused(&(struct column){UINT32_MAX - 1, whole.packed}));
    column_clear(&whole);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/column/round-trip", test_round_trip);
    g_test_add_func("/column/equal-values", test_equal_values);
    g_test_add_func("/column/damage", test_damage);
    return g_test_run();
}
