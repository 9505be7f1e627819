// A small search engine. Producers write documents, workers take them from a queue and index them,
// and the merged index is queried. Documents are freed by another thread than made them.
#include <algorithm>
#include <condition_variable>
#include <cstdio>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <random>
#include <sstream>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

namespace
{

constexpr int producer_count = 2, worker_count = 4;
constexpr int words_per_document = 120, vocabulary_size = 20000;
int documents_per_producer = 8000;

struct Document {
    int number;
    std::string text;
};

struct Posting {
    int document;
    std::vector<int> positions;
};

using Index = std::unordered_map<std::string, std::vector<Posting>>;

class Queue
{
  public:
    void push(std::unique_ptr<Document> document)
    {
        std::lock_guard lock(mutex);
        documents.push_back(std::move(document));
        filled.notify_one();
    }

    std::unique_ptr<Document> pop()
    {
        std::unique_lock lock(mutex);
        filled.wait(lock, [this] { return !documents.empty(); });
        auto document = std::move(documents.front());
        documents.pop_front();
        return document;
    }

  private:
    std::mutex mutex;
    std::condition_variable filled;
    std::deque<std::unique_ptr<Document>> documents;
};

std::string word_of_rank(int rank)
{
    return (rank % 3 ? "term" : "a-longer-compound-term") + std::to_string(rank);
}

void produce(Queue &queue, int producer)
{
    std::mt19937 generator(producer);
    std::geometric_distribution<int> rank(8.0 / vocabulary_size);
    for (int i = 0; i < documents_per_producer; i++) {
        std::ostringstream text;
        for (int j = 0; j < words_per_document; j++)
            text << word_of_rank(rank(generator) % vocabulary_size) << ' ';
        queue.push(std::make_unique<Document>(
            Document{producer * documents_per_producer + i, text.str()}));
    }
}

std::map<std::string, std::vector<int>> find_positions(const std::string &text)
{
    std::map<std::string, std::vector<int>> positions;
    std::istringstream words(text);
    int position = 0;
    for (std::string word; words >> word;)
        positions[word].push_back(position++);
    return positions;
}

void index_documents(Queue &queue, Index &index)
{
    while (auto document = queue.pop())
        for (auto &[word, positions] : find_positions(document->text))
            index[word].push_back({document->number, std::move(positions)});
}

Index merge(std::vector<Index> parts)
{
    Index whole;
    for (auto &part : parts)
        for (auto &[word, postings] : part)
            std::move(postings.begin(), postings.end(), std::back_inserter(whole[word]));
    return whole;
}

size_t count_matches(Index &index, const std::vector<std::string> &words)
{
    std::unordered_map<int, size_t> scores;
    for (const auto &word : words)
        for (const auto &posting : index[word])
            scores[posting.document] += posting.positions.size();
    return scores.size();
}

} // namespace

int main(int argc, char **argv)
{
    if (argc > 1)
        documents_per_producer = std::stoi(argv[1]);
    Queue queue;
    std::vector<Index> parts(worker_count);
    std::vector<std::thread> producers, workers;
    for (int i = 0; i < producer_count; i++)
        producers.emplace_back(produce, std::ref(queue), i);
    for (auto &part : parts)
        workers.emplace_back(index_documents, std::ref(queue), std::ref(part));
    for (auto &producer : producers)
        producer.join();
    for (int i = 0; i < worker_count; i++)
        queue.push(nullptr);
    for (auto &worker : workers)
        worker.join();

    Index index = merge(std::move(parts));
    size_t matches = 0;
    for (int rank = 0; rank < 1000; rank++)
        matches += count_matches(index, {word_of_rank(rank), word_of_rank(rank * 7)});
    std::printf("%zu words, %zu matches\n", index.size(), matches);
}
