#include "engine/ranking/replay_buffer.h"

#include "engine/base/byte_steps.h"
#include "engine/base/random.h"

namespace freshet {
namespace {

constexpr float kStepsPerUnit = 24;  // Features have a magnitude near 1, and at this scale a byte holds values up to 5.
constexpr std::size_t kMostReplayedCandidates = 300;

}  // namespace

ReplayBuffer::ReplayBuffer(Tables& tables, TableTag tag, const FeatureSchema& schema) : examples_(tables, tag) {
  for (const FeatureSchema::Feature& feature : schema.features()) {
    for (const char letter : feature.name + ' ') schema_digest_ = Random{schema_digest_ + letter}.next();
  }
  examples_.load();
  examples_.grow(kExamples);
}

void ReplayBuffer::put(std::size_t place, const FeatureTable& candidates, std::size_t chosen) {
  const std::size_t size = candidates.size();
  if (size > kMostReplayedCandidates) return;
  ByteWriter out;
  out.put(schema_digest_);
  out.put(size);
  out.put(chosen);
  out.put_all(candidates.shared());
  std::array<std::int8_t, kMostReplayedCandidates> steps{};
  for (const std::uint16_t feature : candidates.with_column()) {
    vectorised([&] { round_to_steps(candidates.column(feature), size, kStepsPerUnit, steps.data()); });
    out.put(feature);
    out.put_all(std::span(steps).first(size));
  }
  examples_.edit(place).values = std::vector(out.bytes().begin(), out.bytes().end());
}

std::optional<std::size_t> ReplayBuffer::get(std::size_t place, FeatureTable& candidates) const {
  ByteReader in({examples_[place].values.data(), examples_[place].values.size()});
  if (in.done() || in.get<std::uint64_t>() != schema_digest_) return std::nullopt;
  candidates.reset(in.get<std::size_t>());
  const auto chosen = in.get<std::size_t>();
  std::vector<float> shared;
  in.get_all(shared);
  std::ranges::copy(shared, candidates.shared().begin());
  while (!in.done()) {
    float* const column = candidates.add_column(in.get<std::uint16_t>());
    vectorised([column, steps = in.get_text()] {
      widen_steps(reinterpret_cast<const std::int8_t*>(steps.data()), steps.size(), 1 / kStepsPerUnit, column);
    });
  }
  return chosen;
}

}  // namespace freshet
