// Its data has a different size in each section, and touch() brings all of it into RAM.
#ifndef OWN_NAME
#define OWN_NAME plain_data
#endif

namespace store
{
template <typename Item> struct Pool {
    static Item items[75];
};
template <typename Item> Item Pool<Item>::items[75] = {1};
} // namespace store

extern "C" {
char OWN_NAME[5000] = {1};
char zeroed[50000];
static volatile char hidden[700] = {1};
extern char *const relocated[40];
char *const relocated[40] = {zeroed};
thread_local char per_thread[300];

void touch()
{
    for (volatile char &byte : OWN_NAME)
        byte = 2;
    for (volatile char &byte : zeroed)
        byte = 2;
    for (volatile char &byte : hidden)
        byte = 2;
    for (volatile int &item : store::Pool<int>::items)
        item = 2;
}
}
