// A thread waits for a std::mutex.
#include <chrono>
#include <cstdio>
#include <mutex>
#include <thread>

namespace bank
{

std::mutex accounts;

struct Teller {
    __attribute__((noipa)) void site()
    {
        auto start = std::chrono::steady_clock::now();
        std::lock_guard<std::mutex> guard(accounts);
        std::chrono::nanoseconds waited = std::chrono::steady_clock::now() - start;
        std::printf("bank::Teller::site %lld\n", static_cast<long long>(waited.count()));
    }
};

} // namespace bank

int main()
{
    bank::accounts.lock();
    std::thread teller([] { bank::Teller().site(); });
    std::this_thread::sleep_for(std::chrono::milliseconds(250));
    bank::accounts.unlock();
    teller.join();
}
