// Each function that calls malloc is inlined, and most have no linkage name under GCC.
#include <cstdlib>
#include <map>
#include <string>

#define INLINE inline __attribute__((always_inline))

void *volatile kept;

namespace shop
{
template <typename Item> struct Shelf {
    INLINE int stock(Item size, const char *) const
    {
        kept = std::malloc(size);
        return 1;
    }
};

namespace
{
struct Till {
    INLINE void open()
    {
        kept = std::malloc(2);
    }
};
} // namespace

__attribute__((noinline)) void trade(int size)
{
    Shelf<long>().stock(size, "");
    Till().open();
    [size]() __attribute__((always_inline))
    {
        kept = std::malloc(size + 3);
    }
    ();
}
} // namespace shop

int main(int count, char **arguments)
{
    shop::trade(count);
    std::map<std::string, std::string> words;
    for (int i = 0; i < count; i++)
        words[arguments[i]] += std::to_string(i);
    return words.empty();
}
