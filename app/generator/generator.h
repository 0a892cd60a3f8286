#pragma once

#include <memory>
#include <vector>

#include "connectors/common/source.h"

namespace freshet {

struct GeneratorOptions {
  std::uint64_t events = 100'000;
  std::size_t users = 0;  // For both `users` and `items`, 0 derives the number from `events`.
  std::size_t items = 0;
  std::uint64_t seed = 1;
  double rated_share = 0.3;  // The share of events that are ratings. The rest are views, likes, carts and purchases.
  Time end = 1'735'689'600 * kSecond;  // 2025-01-01.

  // Records are spread evenly over the 90 days before the end.
  Time time_of(std::uint64_t record) const;
};

// A synthetic log with tastes, popularity skew, sessions and drift. Users are named like `ada-17` and items like
// `silent-harbor`. The same options give the same events. Not thread-safe.
class Generator : public Source {
 public:
  explicit Generator(const GeneratorOptions& options);
  ~Generator() override;

  // Each record has one event.
  void read(Batch& batch, std::size_t max_records) override;
  // Returns a kDescribeItem event for each item, with its title and genre. `read` never returns these.
  std::vector<Event> catalogue() const;

 private:
  struct World;
  std::unique_ptr<World> world_;
};

}  // namespace freshet
