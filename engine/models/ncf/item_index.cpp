#include "engine/models/ncf/item_index.h"

namespace freshet::neural {
namespace {

// These costs are measured in scanned rows. They limit building to about half of the time that searches take.
constexpr std::uint64_t kInsertionPrice = 25'000, kSearchPrice = 12'500;
// A graph is started only with this much credit, so that a few searches from the command line do not start one.
constexpr std::uint64_t kStartingPrice = 256 * kInsertionPrice;
// A graph's age is the number of samples learned per item since it was begun. A stale graph is rebuilt, and a useless
// one is dropped because a scan gives better answers.
constexpr std::uint64_t kStaleAge = 100, kUselessAge = 2000;

std::string graph_page_key(const std::string& prefix, std::size_t generation, std::uint32_t page) {
  return prefix + table_key(static_cast<TableTag>(generation), page);
}

}  // namespace

void ItemIndex::Generation::drop() {
  graph.reset();
  next_item = end_item = 0;
  misplaced.clear();
  changed = true;
}

void ItemIndex::place(const float* row, std::vector<float>& point) const {
  const std::size_t size = model_.shape.bias_at;
  point.assign(model_.shape.gradient_size, 0);
  const float scale = metric_ == Metric::kCosine ? 1 / length_of(row, size) : 1;
  for (std::size_t at = 0; at < size; ++at) point[at] = scale * row[at];
  if (metric_ == Metric::kProduct) point[size] = row[size];
}

void ItemIndex::propose(const float* probe, std::size_t count, std::vector<float>& scratch,
                        std::vector<ItemId>& out) const {
  place(probe, scratch);
  if (metric_ == Metric::kProduct) {
    // Reduce maximum inner product search to nearest neighbour search: the point with the greatest product is the one
    // nearest to a point far out in the probe's direction.
    constexpr float kFarOut = 10'000;
    const float scale = kFarOut / length_of(scratch.data(), scratch.size());
    for (float& value : scratch) value *= scale;
  }
  serving().graph->nearest(scratch.data(), count, out);
}

void ItemIndex::count_search(std::size_t rows_scanned) const {
  credit_.fetch_add(kSearchPrice + rows_scanned, std::memory_order_relaxed);
}

std::uint64_t ItemIndex::samples_per_item_since(const Generation& generation) const {
  return (model_.samples_learned - generation.begun_at) / model_.items.size();
}

void ItemIndex::begin(Generation& generation) const {
  const ItemRows& rows = model_.items;
  generation.graph = std::make_unique<ItemGraph>(model_.shape.gradient_size, rows.size());
  generation.begun_at = model_.samples_learned;
  for (Slot slot = 0; slot < rows.size(); ++slot) {
    generation.end_item = std::max(generation.end_item, rows.item_in(slot) + 1);
  }
}

void ItemIndex::build() {
  if (std::ranges::any_of(generations_, [](const Generation& each) { return each.next_owed_page < each.owed_pages; }))
    return;
  const ItemRows& rows = model_.items;
  if (model_.settings.index_from == 0 || rows.size() < model_.settings.index_from) return clear();
  for (Generation& generation : generations_) {
    if (generation.graph && samples_per_item_since(generation) > kUselessAge) generation.drop();
  }
  Generation& next = generations_[1 - serving_];
  if (!next.graph) {
    if (has_graph() && samples_per_item_since(serving()) < kStaleAge) credit_ = 0;
    if (credit_ < kStartingPrice) return;
    begin(next);
  }
  std::vector<float> point;
  for (; next.next_item < next.end_item && next.graph->size() < next.graph->capacity(); ++next.next_item) {
    if (rows.slot_of(next.next_item) == kNoId) {
      next.misplaced.insert(next.next_item);
      continue;
    }
    if (credit_ < kInsertionPrice) return;
    credit_ -= kInsertionPrice;
    place(rows.row(rows.slot_of(next.next_item)), point);
    next.graph->insert(next.next_item, point.data());
    next.changed = true;
  }
  next.graph->seal();
  generations_[serving_].drop();
  serving_ = 1 - serving_;
  credit_ = 0;
}

void ItemIndex::forget(ItemId item) {
  for (Generation& generation : generations_) {
    if (item < generation.next_item) generation.misplaced.insert(item);
  }
}

void ItemIndex::write_misplaced(ByteWriter& out) const {
  for (const Generation& generation : generations_)
    out.put_all(std::vector(generation.misplaced.begin(), generation.misplaced.end()));
}

void ItemIndex::read_misplaced(ByteReader& in) {
  std::vector<ItemId> items;
  for (Generation& generation : generations_) {
    in.get_all(items);
    generation.misplaced = {items.begin(), items.end()};
  }
}

void ItemIndex::clear() {
  for (Generation& generation : generations_) generation.drop();
  credit_ = 0;
}

void ItemIndex::write_header(ByteWriter& out) const {
  out.put(serving_);
  out.put(credit_.load());
  for (const Generation& generation : generations_) {
    out.put<std::uint64_t>(generation.graph ? generation.graph->capacity() : 0);
    if (!generation.graph) continue;
    out.put(generation.next_item);
    out.put(generation.end_item);
    out.put(generation.begun_at);
    out.put(generation.graph->page_count());
  }
}

void ItemIndex::freeze_pages() {
  for (Generation& generation : generations_) {
    if (!std::exchange(generation.changed, false)) continue;
    const std::uint32_t pages = generation.graph ? generation.graph->page_count() : 0;
    generation.next_owed_page = 0;
    generation.owed_pages = std::max(pages, std::exchange(generation.stored_pages, pages));
  }
}

bool ItemIndex::flush_pages(const std::string& prefix, Tables& tables) {
  ByteWriter out;
  for (std::size_t number = 0; number < generations_.size(); ++number) {
    Generation& generation = generations_[number];
    for (std::uint32_t& page = generation.next_owed_page; page < generation.owed_pages; ++page) {
      if (!tables.step_has_room()) return false;
      out.clear();
      if (page < generation.stored_pages) generation.graph->write_page(page, out);
      tables.write(graph_page_key(prefix, number, page),
                   out.bytes().empty() ? std::nullopt : std::optional(out.bytes()));
    }
  }
  return true;
}

void ItemIndex::load(ByteReader& header, const std::string& prefix, const Store& store) {
  header.get(serving_);
  credit_ = header.get<std::uint64_t>();
  std::string bytes;
  for (std::size_t number = 0; number < generations_.size(); ++number) {
    const auto capacity = header.get<std::uint64_t>();
    if (capacity == 0) continue;
    Generation& generation = generations_[number];
    generation.graph = std::make_unique<ItemGraph>(model_.shape.gradient_size, capacity);
    header.get(generation.next_item);
    header.get(generation.end_item);
    header.get(generation.begun_at);
    header.get(generation.stored_pages);
    for (std::uint32_t page = 0; page < generation.stored_pages; ++page) {
      if (!store.get(graph_page_key(prefix, number, page), bytes)) {
        throw FatalError("the state is damaged: the index of embeddings lacks a page. Restore it from a backup");
      }
      ByteReader in(bytes);
      generation.graph->read_page(in);
    }
    if (number == serving_) generation.graph->seal();
  }
}

std::size_t ItemIndex::heap_size() const {
  std::size_t bytes = 0;
  for (const Generation& generation : generations_)
    bytes += generation.graph ? generation.graph->heap_size() + 48 * generation.misplaced.size() : 0;
  return bytes;
}

}  // namespace freshet::neural
