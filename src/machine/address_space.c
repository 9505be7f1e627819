#include "machine/address_space.h"

#include "machine/remote/link.h"

size_t *address_spaces_match(struct machine *machine, const GArray *pids)
{
    size_t *first = g_new(size_t, pids->len);
    struct link *link = machine_link(machine);
    if (!link) {
        spaces_match((const int *)pids->data, pids->len, first);
        return first;
    }
    g_autoptr(GByteArray) body = g_byte_array_new();
    for (size_t i = 0; i < pids->len; i++)
        body_add_number(body, (uint64_t)g_array_index(pids, int, i));
    g_autofree uint32_t *told =
        pids->len > 1 ? link_ask_numbers(link, AGENT_MATCH_SPACES, body, pids->len) : NULL;
    for (size_t i = 0; i < pids->len; i++)
        first[i] = told && told[i] < i ? first[told[i]] : i;
    return first;
}
