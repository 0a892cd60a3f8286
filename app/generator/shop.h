#pragma once

#include <map>

#include "app/generator/generator.h"
#include "engine/answers/queries.h"
#include "engine/base/random.h"

namespace freshet {

// A synthetic shop. Its customers compare products, restock their usual supplies, buy what goes with a product, and
// return a few things. Some browse under an alias, and log in to pay. The same calls give the same events. Not
// thread-safe.
class Shop final : public Source {
 public:
  // Returns the list for a widget: `home`, `category` with a $department, `product_page`, `cart`, or a built-in
  // scenario.
  using Widgets = std::function<List(const Request&)>;

  explicit Shop(const GeneratorOptions& options);

  // Reads the log that the options describe. It has no widgets, and each record has one event.
  void read(Batch& batch, std::size_t max_records) override;
  std::vector<Event> catalogue() const;

  // Plans one more visit, to continue after the log. With widgets, the customer sees their lists and clicks what
  // appeals.
  void begin_visit(Time start, const Widgets& widgets = {});
  // Removes and returns the oldest planned event, unless it is later than `time`.
  std::optional<Event> next_until(Time time);

 private:
  class Visit;

  GeneratorOptions options_;
  Random random_;
  std::multimap<Time, Event> planned_;
  std::uint64_t records_ = 0, orders_ = 0;
};

}  // namespace freshet
