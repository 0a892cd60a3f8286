#include "engine/models/ncf/training_plan.h"
#include "engine/base/prefetch.h"

namespace freshet::neural {
namespace {

constexpr std::size_t kPlanUsers = 1 << 14, kPlanSamples = 1 << 20;
// This applies to models with shared weights. MF has none, and takes a step after every group.
constexpr std::size_t kMiniBatchSamples = 240;
// Sampling gives up after this many draws for each negative, so a user who has nearly every item gets fewer.
constexpr std::size_t kDrawsPerNegative = 4;
// Confidence is capped, so that one heavily weighted event cannot undo all the others.
constexpr Hundredths kMostConfidence = 2000;

// Drawing negatives is a fifth of NCF's time, so each random word gives two.
void draw_slots(Random& random, std::uint64_t bound, std::span<Slot> slots) {
  for (std::size_t at = 0; at < slots.size(); at += 2) {
    const std::uint64_t word = random.next();
    slots[std::min(at + 1, slots.size() - 1)] = static_cast<Slot>((word & UINT32_MAX) * bound >> 32);
    slots[at] = static_cast<Slot>((word >> 32) * bound >> 32);
  }
}

}  // namespace

std::size_t TrainingPlan::open_user(UserId user, std::size_t most) {
  user_ = user;
  const std::size_t reach =
      data_.mark_items(user, most, std::max(data_.item_count(), model_.items.item_count()), own_items_);
  has_one_cell_ = reach == 1;
  return reach;
}

std::span<TrainingCell> TrainingPlan::open_whole_user(UserId user) {
  user_ = user;
  data_.cells(user, cells_);
  has_one_cell_ = cells_.size() == 1;
  own_items_.assign(std::max(data_.item_count(), model_.items.item_count()), cells_, &TrainingCell::item);
  std::erase_if(cells_, [](TrainingCell cell) { return cell.confidence <= 0; });
  return cells_;
}

Slot TrainingPlan::slot_for(ItemId item) {
  const Slot slot = model_.items.slot_of(item);
  return slot != kNoId ? slot : model_.items.add(item, model_.random);
}

std::uint32_t TrainingPlan::copy_of_user() {
  const auto [copy, is_new] = copies_.try_emplace(user_, static_cast<std::uint32_t>(user_rows_.size()));
  if (!is_new) return copy->second;
  copied_.push_back(user_);
  const std::vector<float>& stored = model_.users.get(user_).values;
  user_rows_.insert(user_rows_.end(), stored.begin(), stored.end());
  if (stored.empty()) {
    user_rows_.resize(copy->second + model_.shape.row_size);
    model_.shape.randomize(&user_rows_[copy->second], model_.random);
  }
  return copy->second;
}

void TrainingPlan::add(std::span<const TrainingCell> positives) {
  if (positives.empty()) return;
  const std::uint32_t user = copy_of_user();
  for (std::size_t first = 0; first < positives.size(); first += kGroupPositives)
    add_group(user, positives.subspan(first, std::min(kGroupPositives, positives.size() - first)));
}

void TrainingPlan::add_group(std::uint32_t user, std::span<const TrainingCell> positives) {
  const auto first = static_cast<std::uint32_t>(slots_.size());
  const auto first_confidence = static_cast<std::uint32_t>(confidences_.size());
  for (const TrainingCell cell : positives) {
    slots_.push_back(slot_for(cell.item));
    confidences_.push_back(static_cast<float>(std::min(cell.confidence, kMostConfidence)) / 100);
  }
  const std::size_t wanted = positives.size() * model_.settings.negatives, end = slots_.size() + wanted;
  std::size_t filled = slots_.size();
  slots_.resize(end);
  Random random = model_.random;
  for (std::size_t draws = wanted * kDrawsPerNegative; draws > 0 && filled < end;) {
    // Draw all slots first and filter them afterwards, so that no draw waits for the previous look-up.
    const std::span<Slot> drawn = std::span(slots_).subspan(filled, std::min(draws, end - filled));
    draws -= drawn.size();
    draw_slots(random, model_.items.size(), drawn);
    for (const Slot slot : drawn) {
      if (!own_items_.contains(model_.items.item_in(slot))) slots_[filled++] = slot;
    }
  }
  model_.random = random;
  slots_.resize(filled);
  groups_.push_back({user, first, first_confidence, static_cast<std::uint16_t>(positives.size()),
                     static_cast<std::uint16_t>(filled - first), !has_one_cell_});
}

bool TrainingPlan::is_full() const { return copied_.size() >= kPlanUsers || slots_.size() >= kPlanSamples; }

void TrainingPlan::take(const PlannedGroup& planned) {
  const auto first = static_cast<std::uint32_t>(item_rows_.size()), end = first + planned.size;
  batch_.groups.push_back({&user_rows_[planned.user], first, first + planned.positives, end});
  taken_.push_back(&planned);
  item_rows_.resize(end);
  for (std::size_t n = 0; n < planned.size; ++n) item_rows_[first + n] = model_.items.edit(slots_[planned.first + n]);
  batch_.confidences.resize(end);
  std::copy_n(&confidences_[planned.first_confidence], planned.positives, &batch_.confidences[first]);
}

double TrainingPlan::step(GradientOptions options, float rate_scale) {
  batch_.items.assign(item_rows_.begin(), item_rows_.end());
  const double loss = model_.network.differentiate(batch_, work_, options);
  const std::size_t stride = model_.shape.gradient_size;
  for (std::size_t n = 0; n < taken_.size(); ++n) {
    const std::size_t first = batch_.groups[n].first, size = taken_[n]->size;
    // A user with one cell does not update item vectors. One cell relates no two items, and a flood of such users would
    // only push their item up for everyone.
    if (taken_[n]->moves_items)
      model_.row_optimizer.step(std::span(item_rows_).subspan(first, size), &work_.item_gradients[first * stride], 1,
                                rate_scale);
    float* const user = &user_rows_[taken_[n]->user];
    model_.row_optimizer.step({&user, 1}, &work_.user_gradients[n * stride], size, kUserRateScale * rate_scale);
  }
  // A small mini-batch takes a small step, so that small rounds do not move the shared weights more than large ones.
  const float fullness = std::min(static_cast<float>(item_rows_.size()) / kMiniBatchSamples, 1.0F);
  model_.shared_optimizer.step(model_.network.shared_weights(), work_.shared_gradients, rate_scale * fullness);
  batch_.clear();
  item_rows_.clear();
  taken_.clear();
  return loss;
}

void TrainingPlan::step_factors(const PlannedGroup& planned, float rate_scale) {
  item_rows_.resize(planned.size);
  std::ranges::transform(std::span(slots_).subspan(planned.first, planned.size), item_rows_.begin(),
                         [this](Slot slot) { return model_.items.edit(slot); });
  model_.row_optimizer.step_factors(&user_rows_[planned.user], item_rows_,
                                    std::span(confidences_).subspan(planned.first_confidence, planned.positives),
                                    planned.moves_items, rate_scale, work_.scores);
}

TrainingPlan::Outcome TrainingPlan::run(GradientOptions options, float rate_scale) {
  const Outcome outcome = descend(options, rate_scale);
  write_back();
  return outcome;
}

TrainingPlan::Outcome TrainingPlan::descend(GradientOptions options, float rate_scale) {
  Outcome outcome{slots_.size()};
  shuffle(groups_, model_.random);
  const std::size_t batch_samples = model_.network.shared_weights().empty() ? 1 : kMiniBatchSamples;
  const NcfSettings& settings = model_.settings;
  const bool is_plain = settings.model == NcfModel::kMf && settings.loss == NcfLoss::kPointwise &&
                        settings.optimizer == NcfOptimizer::kAdagrad && model_.shape.bias_at % kWide == 0 &&
                        !options.loss;
  for (std::size_t n = 0; n < groups_.size(); ++n) {
    if (n + 2 < groups_.size()) {
      prefetch_line(&slots_[groups_[n + 2].first]);
      prefetch_line(&confidences_[groups_[n + 2].first_confidence]);
    }
    if (n + 1 < groups_.size()) {
      const PlannedGroup& next = groups_[n + 1];
      prefetch_row(&user_rows_[next.user]);
      for (std::size_t at = next.first; at < next.first + next.size; ++at) prefetch_row(model_.items.row(slots_[at]));
    }
    if (is_plain) {
      step_factors(groups_[n], rate_scale);
      continue;
    }
    take(groups_[n]);
    if (item_rows_.size() >= batch_samples || n + 1 == groups_.size()) outcome.loss += step(options, rate_scale);
  }
  model_.samples_learned += outcome.samples;
  item_rows_.clear();
  return outcome;
}

void TrainingPlan::write_back() {
  const std::size_t size = model_.shape.row_size;
  for (std::size_t at = 0; at < copied_.size(); ++at) {
    if (at % kLookAhead == 0) model_.prefetch_users(few_from(copied_, at));
    const float* const row = &user_rows_[at * size];
    model_.users.edit(copied_[at]).values.assign(row, row + size);
    // Most plans are tiny, and clearing the whole map would take as long as it did for the largest.
    copies_.erase(copied_[at]);
  }
  copied_.clear();
  user_rows_.clear();
  groups_.clear();
  slots_.clear();
  confidences_.clear();
  heap_size_ = heap_bytes(cells_) + heap_bytes(user_rows_) + heap_bytes(groups_) + heap_bytes(slots_) +
               heap_bytes(confidences_) + work_.heap_size();
}

}  // namespace freshet::neural
