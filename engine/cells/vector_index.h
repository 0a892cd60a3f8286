#pragma once

#include <array>
#include <boost/unordered/unordered_flat_map.hpp>
#include <map>
#include <span>

#include "engine/base/posting_list.h"
#include "engine/cells/item.h"

namespace freshet {

// The users' own vectors of the items that have a number. Only vectors of one length are compared, and by their cosine
// around a common centre, since the vectors of a text model all point much the same way.
//
// For searches, each vector is projected on a few thousand fixed random directions, and filed under those along which
// it reaches furthest; a near vector reaches far along some of the same (Pham, "Simple yet efficient algorithms for
// maximum inner product search via extreme order statistics", 2021). Unlike a graph, this needs no training, forgets a
// vector without a trace, and is the same after a restart. Only the centres are stored.
//
// Any thread may make const calls while the owner changes nothing.
class VectorIndex {
 public:
  // An even number for one way along a direction, and the next for the opposite way.
  using Direction = std::uint16_t;
  struct Reach {
    float distance;  // In standard deviations.
    Direction direction;
  };
  // A vector made ready to be compared with many.
  struct Probe {
    std::vector<std::int16_t> numbers;
    float unit = 0, at_centre = 0;
  };

  // The embedding stays where it is until it is erased. An empty one is ignored.
  void insert(ItemId item, const Embedding& embedding);
  void erase(ItemId item, const Embedding& embedding);
  // After a change, but not while a state opens: moves the centre of the vectors of this length if it has drifted.
  void note_change(std::size_t length);

  bool empty() const { return spaces_.empty(); }
  std::size_t length_of(ItemId item) const { return item < entries_.size() ? entries_[item].length : 0; }
  // Some item must have a vector of that length, here and below.
  const PostingList& items_of_length(std::size_t length) const { return spaces_.at(length).items; }
  // Adds the item's centred vector, at this length, to a sum of its own size.
  void add_to(std::span<float> sum, ItemId item, float weight) const;
  void prepare(std::span<const float> sum, Probe& probe) const;
  // The weighted sum of its cosines with the items of the probe. Their vectors have one length.
  float compare(const Probe& probe, ItemId item) const;
  void prefetch(ItemId item) const;

  // The directions along which a sum reaches furthest, in order.
  static std::vector<Reach> furthest_reaches(std::span<const float> sum, std::size_t count);
  // Null if none is filed there.
  const PostingList* items_along(std::size_t length, Direction direction) const;

  void write_centres(ByteWriter& out) const;
  void read_centres(ByteReader& in);  // Before any insertion.
  std::size_t resident_bytes() const;

 private:
  static constexpr std::size_t kFilings = 8;

  struct Entry {
    const std::int8_t* numbers = nullptr;
    std::uint32_t length = 0;
    float per_norm = 0, per_centred_norm = 0;
    std::array<Direction, kFilings> directions{};
  };
  // The vectors of one length.
  struct Space {
    PostingList items;
    std::vector<std::int64_t> sum;  // In whole numbers, so that it does not depend on the order of the changes.
    std::vector<float> centre;
    std::uint64_t changes = 0;  // Since the centre was last checked.
  };

  static void count(Space& space, const Embedding& embedding, float per_norm, int sign);
  void file(ItemId item);
  void unfile(ItemId item);

  std::vector<Entry> entries_;
  std::map<std::size_t, Space> spaces_;
  boost::unordered_flat_map<std::uint32_t, PostingList> filed_;  // By length and direction.
};

}  // namespace freshet
