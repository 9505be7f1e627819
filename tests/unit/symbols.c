#include <sys/mman.h>
#include <unistd.h>

#include "symbols/bus_guard.h"
#include "symbols/ranges.h"
#include "symbols/symbol_table.h"

const char known_object[100] = "found by its address";

static void test_ranges_against_a_scan(void)
{
    struct ranges ranges = {0};
    const uint64_t base = UINT64_C(0xffff00000000ff00);
    for (uint32_t i = 0; i < 300; i++) {
        uint64_t start = base + g_test_rand_int_range(0, 2000);
        ranges_add(&ranges, start, start + g_test_rand_int_range(0, i % 50 ? 8 : 300), i);
    }
    ranges_sort(&ranges);
    for (uint64_t address = base - 1; address < base + 2400; address++) {
        const struct range *found = ranges_find(&ranges, address);
        for (size_t i = ranges.count; i-- > 0;) {
            if (ranges.list[i].start > address || ranges.list[i].end <= address)
                continue;
            g_assert_true(found == &ranges.list[i]);
            found = ranges_find_earlier(&ranges, found, address);
        }
        g_assert_null(found);
    }
    ranges_clear(&ranges);
}

static void test_object_by_address_and_offset(void)
{
    OWNED(elf_file) file = elf_file_open(-1, "/proc/self/exe");
    OWNED(symbol_table) table = symbol_table_new(file, SHT_SYMTAB);
    struct symbol named, covering;
    g_assert_true(symbol_table_named(table, "known_object", &named));
    g_assert_true(symbol_table_at(table, SYMBOL_OBJECT, named.address + 99, &covering));
    g_assert_cmpstr(covering.name, ==, "known_object");
    g_assert_false(symbol_table_at(table, SYMBOL_FUNCTION, named.address, &covering));
    uint64_t offset;
    g_assert_true(elf_file_offset_of(file, named.address, &offset));
    g_autofree char *bytes = elf_file_read(file, offset, named.size);
    g_assert_cmpmem(bytes, named.size, known_object, sizeof known_object);
}

static const volatile char *map_past_the_end(void)
{
    return mmap(NULL, 1, PROT_READ, MAP_PRIVATE, memfd_create("empty", 0), 0);
}

static void test_bus_guard(void)
{
    bus_guard_begin();
    g_assert_cmpint(*map_past_the_end(), ==, 0);
    g_assert_false(bus_guard_end());
    bus_guard_begin();
    g_assert_true(bus_guard_end());
}

static void test_fault_outside_the_guard(void)
{
    if (g_test_subprocess()) {
        bus_guard_begin();
        bus_guard_end();
        _exit(*map_past_the_end());
    }
    g_test_trap_subprocess(NULL, 0, 0);
    g_test_trap_assert_failed();
}

int main(int count, char **arguments)
{
    g_test_init(&count, &arguments, NULL);
    g_test_add_func("/symbols/ranges", test_ranges_against_a_scan);
    g_test_add_func("/symbols/object", test_object_by_address_and_offset);
    g_test_add_func("/symbols/bus-guard", test_bus_guard);
    g_test_add_func("/symbols/fault-outside-the-guard", test_fault_outside_the_guard);
    return g_test_run();
}
