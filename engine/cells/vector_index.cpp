#include "engine/cells/vector_index.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "engine/base/prefetch.h"
#include "engine/base/random.h"
#include "engine/base/vectorised.h"

namespace freshet {
namespace {

constexpr std::size_t kLeastDirections = 2048, kMostDirections = 4096, kLeastRotationSize = 128;
constexpr double kUnitOfVectorSums = 1 << 24;

std::uint32_t bucket_key(std::size_t length, VectorIndex::Direction direction) {
  return static_cast<std::uint32_t>(length << 16 | direction);
}

const std::vector<float>& rotation_signs() {
  static const std::vector<float> signs = [] {
    std::vector<float> all(2 * kMostDirections);
    Random random;
    for (float& sign : all) sign = random.next() % 2 == 0 ? 1 : -1;
    return all;
  }();
  return signs;
}

// Computes several random rotations of the vector, each made of two rounds of sign flips and a Hadamard transform. The
// rotations are interleaved, so that even the shortest stride of the transform vectorises.
std::vector<float> random_projections(std::span<const float> vector) {
  const std::size_t size = std::max(kLeastRotationSize, std::bit_ceil(vector.size()));
  const std::size_t total = std::max(kLeastDirections, size), rotations = total / size;
  std::vector<float> projections(total);
  vectorised([=, all = projections.data(), signs = rotation_signs().data()] {
    for (std::size_t at = 0; at < vector.size(); ++at) std::fill_n(all + at * rotations, rotations, vector[at]);
    for (std::size_t round = 0; round < 2; ++round) {
      for (std::size_t at = 0; at < total; ++at) all[at] *= signs[round * kMostDirections + at];
      for (std::size_t stride = rotations; stride < total; stride *= 2) {
        for (float* low = all; low != all + total; low += 2 * stride) {
          for (std::size_t at = 0; at < stride; ++at) {
            const float left = low[at], right = low[stride + at];
            low[at] = left + right;
            low[stride + at] = left - right;
          }
        }
      }
    }
  });
  return projections;
}

float sum_of_squares(std::span<const float> vector) {
  float squares = 0;
  for (const float number : vector) squares += number * number;
  return squares;
}

}  // namespace

std::vector<VectorIndex::Projection> VectorIndex::largest_projections(std::span<const float> sum, std::size_t count) {
  const std::vector<float> projections = random_projections(sum);
  const auto size = static_cast<float>(std::max(kLeastRotationSize, std::bit_ceil(sum.size())));
  const float deviation = std::sqrt(size * sum_of_squares(sum)) + 1e-20F;
  // Few projections exceed the threshold, so lowering it until there are enough is cheaper than sorting them all.
  std::vector<Projection> largest;
  for (int halves = count <= kBucketsPerVector ? 5 : 3; largest.size() < count; --halves) {
    largest.clear();
    const float threshold = deviation * static_cast<float>(halves) / 2;
    for (std::size_t at = 0; at < projections.size(); ++at) {
      if (std::abs(projections[at]) < threshold) continue;
      largest.push_back(
          {std::abs(projections[at]) / deviation, static_cast<Direction>(2 * at + (projections[at] < 0 ? 1 : 0))});
    }
  }
  std::ranges::sort(largest, {},
                    [](const Projection& projection) { return std::pair(-projection.distance, projection.direction); });
  largest.resize(count);
  return largest;
}

void VectorIndex::count(Space& space, const Embedding& embedding, float per_norm, int sign) {
  const std::int64_t scale = sign * std::llround(per_norm * kUnitOfVectorSums);
  for (std::size_t at = 0; at < embedding.size(); ++at) space.sum[at] += scale * embedding[at];
}

void VectorIndex::add_to_buckets(ItemId item) {
  Entry& entry = entries_[item];
  std::vector<float> centred(entry.length);
  entry.per_centred_norm = 1;
  add_to(centred, item, 1);
  entry.per_centred_norm = 1 / std::sqrt(sum_of_squares(centred) + 1e-9F);
  std::ranges::transform(largest_projections(centred, kBucketsPerVector), entry.directions.begin(),
                         &Projection::direction);
  for (const Direction direction : entry.directions) buckets_[bucket_key(entry.length, direction)].insert(item);
}

void VectorIndex::remove_from_buckets(ItemId item) {
  for (const Direction direction : entries_[item].directions) {
    const auto list = buckets_.find(bucket_key(entries_[item].length, direction));
    list->second.erase(item);
    if (list->second.empty()) buckets_.erase(list);
  }
}

void VectorIndex::insert(ItemId item, const Embedding& embedding) {
  if (embedding.empty()) return;
  if (item >= entries_.capacity()) entries_.reserve(item + item / 4 + 1);
  if (item >= entries_.size()) entries_.resize(item + 1);
  int squares = 0;
  for (const std::int8_t number : embedding) squares += number * number;
  entries_[item] = {embedding.data(), static_cast<std::uint32_t>(embedding.size()),
                    1 / std::sqrt(static_cast<float>(squares))};
  Space& space = spaces_[embedding.size()];
  space.sum.resize(embedding.size());
  space.centre.resize(embedding.size());
  space.items.insert(item);
  count(space, embedding, entries_[item].per_norm, +1);
  add_to_buckets(item);
}

void VectorIndex::erase(ItemId item, const Embedding& embedding) {
  if (embedding.empty()) return;
  Space& space = spaces_.at(embedding.size());
  remove_from_buckets(item);
  count(space, embedding, entries_[item].per_norm, -1);
  space.items.erase(item);
  if (space.items.empty()) spaces_.erase(embedding.size());
  entries_[item] = {};
}

// Moving the centre reindexes every vector. Checks are so rare that this costs at most four vectors for each change.
void VectorIndex::note_change(std::size_t length) {
  constexpr std::size_t kLeastChanges = 64;
  // Shrinks the centre towards 0, since the mean of a few vectors is noisy.
  constexpr double kPriorItemsAtOrigin = 100;
  constexpr float kToleratedSquaredDrift = 0.02F;  // As a share of the vectors' variance.
  const auto found = spaces_.find(length);
  if (found == spaces_.end()) return;
  Space& space = found->second;
  if (++space.changes < std::max(kLeastChanges, space.items.size() / 4)) return;
  space.changes = 0;
  const double divisor = kUnitOfVectorSums * (static_cast<double>(space.items.size()) + kPriorItemsAtOrigin);
  std::vector<float> centre(length), drift(length);
  for (std::size_t at = 0; at < length; ++at) {
    centre[at] = static_cast<float>(static_cast<double>(space.sum[at]) / divisor);
    drift[at] = centre[at] - space.centre[at];
  }
  if (sum_of_squares(drift) <= kToleratedSquaredDrift * (1 - sum_of_squares(centre))) return;
  space.centre = std::move(centre);
  for (const ItemId item : space.items) {
    remove_from_buckets(item);
    add_to_buckets(item);
  }
}

void VectorIndex::add_to(std::span<float> sum, ItemId item, float weight) const {
  const Entry& entry = entries_[item];
  vectorised([=, centre = spaces_.at(entry.length).centre.data()] {
    for (std::size_t at = 0; at < sum.size(); ++at)
      sum[at] +=
          (static_cast<float>(entry.numbers[at]) * entry.per_norm - centre[at]) * (weight * entry.per_centred_norm);
  });
}

void VectorIndex::prepare(std::span<const float> sum, Probe& probe) const {
  constexpr float kGreatest = 4000;  // With this bound, a sum of 4,096 products with a byte fits in 32 bits.
  const std::vector<float>& centre = spaces_.at(sum.size()).centre;
  float greatest = 1e-20F;
  for (const float number : sum) greatest = std::max(greatest, std::abs(number));
  probe.unit = greatest / kGreatest;
  probe.numbers.resize(sum.size());
  probe.at_centre = 0;
  for (std::size_t at = 0; at < sum.size(); ++at) {
    probe.numbers[at] = static_cast<std::int16_t>(sum[at] / probe.unit);
    probe.at_centre += static_cast<float>(probe.numbers[at]) * centre[at];
  }
}

float VectorIndex::compare(const Probe& probe, ItemId item) const {
  const Entry& entry = entries_[item];
  const std::int32_t product = vectorised([left = probe.numbers.data(), right = entry.numbers, length = entry.length] {
    std::int32_t sum = 0;
    for (std::size_t at = 0; at < length; ++at) sum += left[at] * right[at];
    return sum;
  });
  return (static_cast<float>(product) * entry.per_norm - probe.at_centre) * entry.per_centred_norm * probe.unit;
}

void VectorIndex::prefetch(ItemId item) const {
  if (length_of(item) > 0) prefetch_all(std::span(entries_[item].numbers, entries_[item].length));
}

const PostingList* VectorIndex::items_along(std::size_t length, Direction direction) const {
  const auto found = buckets_.find(bucket_key(length, direction));
  return found == buckets_.end() ? nullptr : &found->second;
}

void VectorIndex::write_centres(ByteWriter& out) const {
  for (const auto& [length, space] : spaces_) {
    out.put_all(space.centre);
    out.put(space.changes);
  }
}

void VectorIndex::read_centres(ByteReader& in) {
  while (!in.done()) {
    Space space;
    in.get_all(space.centre);
    in.get(space.changes);
    const std::size_t length = space.centre.size();
    spaces_[length] = std::move(space);
  }
}

std::size_t VectorIndex::resident_bytes() const {
  constexpr std::size_t kPerPosting = 7;  // A posting is held in a vector that grows by doubling.
  std::size_t bytes = heap_bytes(entries_) + buckets_.bucket_count() * (sizeof(PostingList) + 9);
  for (const auto& [length, space] : spaces_)
    bytes +=
        heap_bytes(space.sum) + heap_bytes(space.centre) + space.items.size() * (kBucketsPerVector + 1) * kPerPosting;
  return bytes;
}

}  // namespace freshet
