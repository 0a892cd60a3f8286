// Usage: ncf_index [ITEMS]. Time and recall of NCF's graph beside the exact scan, on a synthetic catalogue.

#include <fmt/core.h>

#include <cmath>
#include <ctime>

#include "engine/base/random.h"
#include "engine/store/gatekeeper.h"
#include "tests/support/memory_cells.h"
#include "tests/support/memory_store.h"

namespace freshet {
namespace {

constexpr std::size_t kEventsPerItem = 25, kEventsPerUser = 25, kQueries = 300, kListLength = 10, kTastes = 100;

double cpu_microseconds() { return 1e6 * static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

class IndexBench {
 public:
  explicit IndexBench(std::size_t items) : items_(items), ncf_(settings(), tables_, cells_) {}

  void run() {
    stream(kEventsPerItem);
    const double scan_users = search(false).microseconds, scan_items = search(true).microseconds;
    const std::size_t bytes_without = tables_.resident_bytes();
    // Searches pay for the graphs: about two insertions for each 50,000 rows scanned, and one for two searches.
    double building = 0;
    for (std::size_t paid = 0; paid <= items_ * 25'000; paid += kQueries * (items_ + 12'500)) {
      search(false);
      search(true);
      const double start = cpu_microseconds();
      ncf_.prepare_retrieval();
      building += cpu_microseconds() - start;
    }
    fmt::print("{} items; each graph takes {:.0f} µs and {} bytes an item\n", items_, building / 2 / items_,
               (tables_.resident_bytes() - bytes_without) / 2 / items_);
    for (const std::size_t more : {0, 2, 18}) {
      stream(more);
      fmt::print("after {} more events an item:\n", more);
      report("for a user", false, scan_users);
      report("similar items", true, scan_items);
    }
  }

 private:
  struct Searched {
    double microseconds = 0;
    std::vector<std::vector<ScoredItem>> lists;
  };

  static NcfSettings settings() { return {.index_from = 1}; }
  std::size_t users() const { return items_ * kEventsPerItem / kEventsPerUser; }

  // Each user has three tastes, and within a taste a few items draw most of the events.
  void stream(std::size_t events_per_item) {
    std::vector<Example> round;
    for (std::size_t left = events_per_item * items_; left > 0; --left) {
      const UserId user = random_.below(users());
      const std::size_t taste = Random{user * 3ULL + random_.below(3)}.below(kTastes);
      const std::size_t ranks = items_ / kTastes;
      const auto rank = static_cast<std::size_t>(std::pow(random_.unit(), 3) * static_cast<double>(ranks));
      const Example example{user, static_cast<ItemId>(rank * kTastes + taste), 100};
      if (cells_.add(example)) round.push_back(example);
      if (round.size() < 10'000 && left > 1) continue;
      Gatekeeper(tables_).run(ncf_.learn(round));
      round.clear();
    }
  }

  Searched search(bool similar, const Ncf* model = nullptr) {
    const Ncf& ncf = model != nullptr ? *model : ncf_;
    Searched searched{-cpu_microseconds(), std::vector<std::vector<ScoredItem>>(kQueries)};
    Random random;
    for (std::vector<ScoredItem>& list : searched.lists) {
      const Id id = random.below(similar ? items_ : users());
      if (similar) {
        ncf.similar_items(
            id, kListLength, query_, [](ItemId) { return true; }, list);
      } else if (ncf.load_user(id, query_)) {
        ncf.retrieve(
            query_, kListLength, [&](ItemId item) { return !cells_.has(id, item); }, list);
      }
    }
    searched.microseconds = (searched.microseconds + cpu_microseconds()) / kQueries;
    return searched;
  }

  void report(const char* name, bool similar, double scan_microseconds) {
    const Searched graph = search(similar);
    tables_.checkpoint();
    Tables tables(store_);
    Ncf scanning({.index_from = 0}, tables, cells_);
    scanning.prepare_retrieval();
    const Searched exact = search(similar, &scanning);
    double found = 0, wanted = 0;
    for (std::size_t n = 0; n < kQueries; ++n) {
      for (const ScoredItem& best : exact.lists[n]) {
        found += static_cast<double>(std::ranges::count(graph.lists[n], best.item, &ScoredItem::item));
        ++wanted;
      }
    }
    fmt::print("  {:14} scan {:4.0f} µs, graph {:4.0f} µs, recall@{} {:.3f}\n", name, scan_microseconds,
               graph.microseconds, kListLength, found / wanted);
  }

  const std::size_t items_;
  testing::MemoryCells cells_;
  testing::MemoryStore store_;
  Tables tables_{store_};
  Ncf ncf_;
  NcfQuery query_;
  Random random_{1};
};

}  // namespace
}  // namespace freshet

int main(int count, char** arguments) {
  const double items = count > 1 ? freshet::SettingTable::parse_number(arguments[1], 1000, 1e7) : 100'000;
  freshet::IndexBench(static_cast<std::size_t>(items)).run();
}
