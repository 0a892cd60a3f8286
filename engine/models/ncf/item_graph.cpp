#include "engine/models/ncf/item_graph.h"

#ifdef __SANITIZE_ADDRESS__
// hnswlib's prefetching reads one link past the end of a full list, into the allocator's padding.
#define NO_MANUAL_VECTORIZATION
#endif
#include <hnswlib/hnswlib.h>

#include <span>

#include "engine/base/lanes.h"
#include "engine/base/random.h"

namespace freshet::neural {
namespace {

constexpr std::size_t kGraphLinks = 12, kInsertionBreadth = 48, kPageNodes = 2048;

// This member has different names in the versions of hnswlib in Debian 12 and 13.
auto& label_locks_of(auto& index) {
  if constexpr (requires { index.label_op_locks_; }) {
    return index.label_op_locks_;
  } else {
    return index.link_list_update_locks_;
  }
}

struct LaneSpace final : hnswlib::SpaceInterface<float> {
  explicit LaneSpace(std::size_t size) : dimensions(size) {}

  std::size_t get_data_size() override { return dimensions * sizeof(float); }
  void* get_dist_func_param() override { return &dimensions; }
  hnswlib::DISTFUNC<float> get_dist_func() override {
    return [](const void* a, const void* b, const void* size) {
      return squared_distance(static_cast<const float*>(a), static_cast<const float*>(b),
                              *static_cast<const std::size_t*>(size));
    };
  }

  std::size_t dimensions;
};

}  // namespace

struct ItemGraph::Hnsw {
  Hnsw(std::size_t dimensions, std::size_t capacity)
      : space(dimensions), index(&space, capacity, kGraphLinks, kInsertionBreadth) {}

  std::size_t link_count(hnswlib::tableint node, int level) const {
    return index.getListCount(index.get_linklist_at_level(node, level));
  }
  hnswlib::tableint* links(hnswlib::tableint node, int level) const {
    return index.get_linklist_at_level(node, level) + 1;
  }

  LaneSpace space;
  hnswlib::HierarchicalNSW<float> index;
};

ItemGraph::ItemGraph(std::size_t dimensions, std::size_t capacity)
    : hnsw_(std::make_unique<Hnsw>(dimensions, capacity)) {}

ItemGraph::~ItemGraph() = default;

std::size_t ItemGraph::size() const { return hnsw_->index.cur_element_count; }

std::size_t ItemGraph::capacity() const { return hnsw_->index.max_elements_; }

void ItemGraph::insert(ItemId item, const float* point) {
  auto& index = hnsw_->index;
  // Seeding by item makes the node's level repeatable, so the generator's state need not be stored.
  index.level_generator_.seed(static_cast<std::uint32_t>(Random{item}.next()));
  index.addPoint(point, item);
  index.label_lookup_.clear();  // hnswlib needs this map only to update points.
}

void ItemGraph::seal() {
  std::vector<std::mutex>().swap(hnsw_->index.link_list_locks_);
  std::vector<std::mutex>().swap(label_locks_of(hnsw_->index));
}

void ItemGraph::nearest(const float* point, std::size_t count, std::vector<ItemId>& out) const {
  out.clear();
  for (auto found = hnsw_->index.searchKnn(point, count); !found.empty(); found.pop()) {
    out.push_back(static_cast<ItemId>(found.top().second));
  }
}

std::uint32_t ItemGraph::page_count() const {
  return static_cast<std::uint32_t>((size() + kPageNodes - 1) / kPageNodes);
}

// hnswlib's own serialisation writes only to files, and its layout changes between versions.
void ItemGraph::write_page(std::uint32_t page, ByteWriter& out) const {
  const auto& index = hnsw_->index;
  for (hnswlib::tableint node = page * kPageNodes; node < std::min(size(), (page + 1) * kPageNodes); ++node) {
    out.put(static_cast<ItemId>(index.getExternalLabel(node)));
    out.put_all(std::span(index.getDataByInternalId(node), index.data_size_));
    out.put(index.element_levels_[node]);
    for (int level = 0; level <= index.element_levels_[node]; ++level) {
      out.put_all(std::span(hnsw_->links(node, level), hnsw_->link_count(node, level)));
    }
  }
}

void ItemGraph::read_page(ByteReader& in) {
  auto& index = hnsw_->index;
  const auto require = [](bool sound) {
    if (!sound) throw FatalError("the state is damaged: the index of embeddings is unsound. Restore it from a backup");
  };
  std::string point;
  std::vector<hnswlib::tableint> links;
  while (!in.done()) {
    const auto node = static_cast<hnswlib::tableint>(size());
    const auto item = in.get<ItemId>();
    in.get_all(point);
    const int top_level = in.get<int>();
    require(node < capacity() && point.size() == index.data_size_ && top_level >= 0);
    std::memset(index.get_linklist0(node), 0, index.size_data_per_element_);
    std::memcpy(index.getDataByInternalId(node), point.data(), point.size());
    index.setExternalLabel(node, item);
    if (top_level > 0) {
      // hnswlib's destructor frees this.
      index.linkLists_[node] = static_cast<char*>(std::calloc(top_level * index.size_links_per_element_ + 4, 1));
      if (index.linkLists_[node] == nullptr) throw std::bad_alloc();
    }
    index.element_levels_[node] = top_level;
    ++index.cur_element_count;
    for (int level = 0; level <= top_level; ++level) {
      in.get_all(links);
      require(links.size() <= (level == 0 ? index.maxM0_ : index.maxM_));
      index.setListCount(index.get_linklist_at_level(node, level), static_cast<std::uint16_t>(links.size()));
      std::ranges::copy(links, hnsw_->links(node, level));
    }
    if (top_level > index.maxlevel_) {
      index.maxlevel_ = top_level;
      index.enterpoint_node_ = node;
    }
  }
}

std::size_t ItemGraph::heap_size() const {
  const auto& index = hnsw_->index;
  constexpr std::size_t kNodeExtras = 32;  // A node's level, upper links, and visited marks.
  return capacity() * (index.size_data_per_element_ + kNodeExtras) + heap_bytes(index.link_list_locks_) +
         heap_bytes(label_locks_of(index));
}

}  // namespace freshet::neural
