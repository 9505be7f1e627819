#include "symbols/demangle.h"

#include <glib.h>

static void check(const char *symbol, const char *expected)
{
    g_autofree char *name = demangle(symbol);
    g_assert_cmpstr(name, ==, expected);
}

static void test_cpp(void)
{
    check("_ZNK4shop5ShelfIlE5stockElPKc", "shop::Shelf<long>::stock");
    check("_Z4makeIiEPT_v", "make<int>");
    check("_Znwm", "operator new");
    check("_ZN12_GLOBAL__N_14Till4openEv", "(anonymous namespace)::Till::open");
    check("_ZZ4mainENKUlvE_clEv", "main::{lambda()#1}::operator()");
    check("_ZThn8_NK4Till4openEPFviE", "non-virtual thunk to Till::open");
    check("_ZN4Till17has_seventeen_lenEv", "Till::has_seventeen_len");
}

static void test_rust_and_d(void)
{
    check("_ZN4core3fmt5write17h5f1c9e3a7b2d4068E", "core::fmt::write");
    check("_ZN4core3fmt5write17h5f1c9e3a7b2d4068E.llvm.123", "core::fmt::write");
    check("_ZN3app20_$LT$a..cold..B$GT$x17h5f1c9e3a7b2d4068E", "app::<a::cold::B>x");
    check("_RINvNtCs1234_5names4shop5tradetEB4_", "names::shop::trade::<u16>");
    check("_D4shop4Till4openMxFiZv", "shop.Till.open");
}

static void test_suffixes(void)
{
    check("parse.cold", "parse");
    check("parse.part.0.isra.12.constprop.3.cold.1", "parse");
    check("parse.lto_priv.0", "parse");
    check("memcpy@@GLIBC_2.14", "memcpy");
    check("_Z5parsei.isra.0.cold", "parse");
    check("mime.part", "mime.part");
    check("main.func1.2", "main.func1.2");
}

static void test_malformed(void)
{
    const char *symbols[] = {"", "@", ".cold", "_", "_Z", "_R", "_D1", "_ZN99shortE", "_Z\xff\xfe"};
    for (size_t i = 0; i < G_N_ELEMENTS(symbols); i++)
        check(symbols[i], symbols[i]);
}

static void test_long_nested_name(void)
{
    g_autoptr(GString) symbol = g_string_new("_ZN");
    g_autoptr(GString) expected = g_string_new(NULL);
    for (int i = 0; i < 10000; i++) {
        g_string_append_printf(symbol, "9Type%05dI", i);
        g_string_append_printf(expected, "Type%05d<", i);
    }
    g_string_append(symbol, "i");
    g_string_append(expected, "int");
    for (int i = 0; i < 10000; i++) {
        g_string_append(symbol, "E");
        g_string_append(expected, i ? " >" : ">");
    }
    check(g_string_append(symbol, "3runEv")->str, g_string_append(expected, "::run")->str);
}

static void test_long_flat_name(void)
{
    g_autoptr(GString) symbol = g_string_new("_Z4packI");
    g_autoptr(GString) expected = g_string_new("pack<");
    for (int i = 0; i < 10000; i++) {
        g_string_append_printf(symbol, "9Type%05d", i);
        g_string_append_printf(expected, "%sType%05d", i ? ", " : "", i);
    }
    check(g_string_append(symbol, "Evv")->str, g_string_append(expected, ">")->str);
}

static void test_deep_name(void)
{
    g_autofree char *pointers = g_strnfill(900000, 'P');
    g_autofree char *symbol = g_strconcat("_Z1fI", pointers, "iEvv", NULL);
    check(symbol, symbol);
}

/* Each level is a pair of the level inside it: 2^34 leaves from 300 bytes. */
static char *doubling_symbol(const char *prefix)
{
    const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    GString *symbol = g_string_new(prefix);
    g_string_append(symbol, "1PI");
    for (int level = 1; level < 34; level++)
        g_string_append(symbol, "S0_I");
    g_string_append(symbol, "1A");
    for (int level = 0; level < 34; level++)
        g_string_append_printf(symbol, "S%c_E", digits[level + 1]);
    return g_string_free(g_string_append(symbol, "Evv"), FALSE);
}

static void test_exponential_text(void)
{
    g_autofree char *symbol = doubling_symbol("_Z1fI");
    check(symbol, symbol);
}

/* The search for a parameter pack walks the whole type before anything is printed. */
static void test_exponential_work(void)
{
    g_autofree char *symbol = doubling_symbol("_Z1fIDp");
    check(symbol, symbol);
    check("_Z5parsei", "parse");
}

int main(int count, char **arguments)
{
    g_test_init(&count, &arguments, NULL);
    g_test_add_func("/demangle/cpp", test_cpp);
    g_test_add_func("/demangle/rust-and-d", test_rust_and_d);
    g_test_add_func("/demangle/suffixes", test_suffixes);
    g_test_add_func("/demangle/malformed", test_malformed);
    g_test_add_func("/demangle/long-nested-name", test_long_nested_name);
    g_test_add_func("/demangle/deep-name", test_deep_name);
    g_test_add_func("/demangle/exponential-text", test_exponential_text);
    g_test_add_func("/demangle/exponential-work", test_exponential_work);
    g_test_add_func("/demangle/long-flat-name", test_long_flat_name);
    return g_test_run();
}
