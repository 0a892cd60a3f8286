#include "engine/neighbors/dense_rows.h"

#include "engine/neighbors/kernels.h"

namespace freshet {
namespace {

// Bounds the memory of one group of additions, at about 20 bytes a term.
constexpr std::size_t kTermsPerGroup = 1'000'000;

// Unsigned, since a sum may pass out of range between one run and the next.
template <class Kernel, int kSign, class Term, class Int>
void add_run(Hundredths value, std::span<const Term> run, Int* sums) {
  for (const Term term : run) {
    const auto terms = Kernel::terms(value, term.value);
    Int* const pair = sums + term.row * Kernel::kSums;
    if constexpr (Kernel::kSums * sizeof(Int) == 8 && Kernel::kSums == 2) {
      // Both sums in one addition. The support, in the low half, never ends up negative, so borrows cancel.
      std::uint64_t both = 0;
      std::memcpy(&both, pair, sizeof both);
      both += kSign * (1 + (static_cast<std::uint64_t>(terms[1]) << 32));
      std::memcpy(pair, &both, sizeof both);
    } else {
      using Wrapping = std::make_unsigned_t<Int>;
      for (std::size_t at = 0; at < Kernel::kSums; ++at) {
        pair[at] = static_cast<Int>(static_cast<Wrapping>(pair[at]) + static_cast<Wrapping>(kSign * terms[at]));
      }
    }
  }
}

}  // namespace

DenseRows::DenseRows(Similarity similarity, const Matrix& matrix, Workers& workers)
    : similarity_(similarity),
      sums_per_pair_(with_kernel(similarity, [](auto kernel) { return kernel.kSums; })),
      matrix_(matrix),
      workers_(workers) {}

// Rows grow in steps of a sixteenth to an eighth.
std::size_t DenseRows::padded_rows() const {
  const std::size_t step = std::max<std::size_t>(std::bit_floor(matrix_.rows()) / 8, 16);
  return (matrix_.rows() / step + 1) * step;
}

void DenseRows::queue(std::span<const LinkChange> changes) {
  if (count() == 0) return;
  slot_of_.resize(matrix_.rows(), kNoId);
  CellScratch scratch;
  const auto position = [this] { return static_cast<std::uint32_t>(terms_.size()); };
  for (auto first = changes.begin(); first != changes.end();) {
    if (terms_.size() >= kTermsPerGroup) {
      group_by_row();
      apply_queued();
    }
    const auto end =
        std::find_if(first, changes.end(), [&](const LinkChange& change) { return change.link != first->link; });
    LinkRuns& runs = links_.emplace_back();
    runs.now = position();
    const std::span<const Cell> cells = matrix_.cells_of(first->link, scratch);
    terms_.resize(runs.now + cells.size());
    Term* next = terms_.data() + runs.now;
    for (const Cell cell : cells) {
      *next = {cell.id, cell.value};
      next += static_cast<int>(counts_in(similarity_, cell));
    }
    terms_.resize(next - terms_.data());
    for (const auto& [start, sign] : {std::pair{&runs.joined, +1}, std::pair{&runs.left, -1}}) {
      *start = position();
      for (const LinkChange& change : std::span(first, end)) {
        if (change.sign == sign) terms_.push_back({change.row, change.value});
      }
    }
    runs.end = position();
    first = end;
  }
  group_by_row();
}

// With B the link's cells now and D their signed change, the pairs change by B x D + D x B - D x D.
template <class Visit>
void DenseRows::for_each_addition(const Visit& visit) const {
  struct Run {
    std::uint32_t first, end;
    std::int32_t sign;
  };
  const auto multiply = [&](const Run rows, const Run others, int sign) {
    if (others.first == others.end) return;
    for (std::uint32_t at = rows.first; at < rows.end; ++at) {
      if (const Id slot = slot_of_[terms_[at].row]; slot != kNoId) {
        visit(slot,
              Addition{others.first, others.end - others.first, terms_[at].value, sign * rows.sign * others.sign});
      }
    }
  };
  for (const LinkRuns& link : links_) {
    const Run now{link.now, link.joined, +1}, joined{link.joined, link.left, +1}, left{link.left, link.end, -1};
    const bool all_new = left.first == left.end && joined.end - joined.first == now.end - now.first;
    for (const Run& change : {joined, left}) {
      multiply(now, change, +1);
      if (all_new) break;  // The other two products cancel.
      multiply(change, now, +1);
      multiply(change, joined, -1);
      multiply(change, left, -1);
    }
  }
}

void DenseRows::group_by_row() {
  cursors_.resize(slots_.size());
  for_each_addition([this](Id slot, const Addition&) {
    if (cursors_[slot]++ == 0) busy_slots_.push_back(slot);
  });
  std::uint32_t total = 0;
  for (Id slot : busy_slots_) {
    slots_[slot].first_addition = total;
    total += std::exchange(cursors_[slot], total);
    slots_[slot].end_addition = total;
  }
  if (additions_.size() < total) additions_.resize(total);
  for_each_addition([this](Id slot, const Addition& addition) { additions_[cursors_[slot]++] = addition; });
  for (Id slot : busy_slots_) cursors_[slot] = 0;
}

const DenseSums* DenseRows::bring_up_to_date(Id row) {
  if (find(row) == nullptr) return nullptr;
  Slot& slot = slots_[slot_of_[row]];
  const std::span additions =
      std::span(additions_).subspan(slot.first_addition, slot.end_addition - slot.first_addition);
  const auto add = [&]<class Kernel, class Int>(Kernel, std::vector<Int>& sums) {
    if (sums.size() < matrix_.rows() * Kernel::kSums) {
      sums.reserve(padded_rows() * Kernel::kSums);
      sums.resize(padded_rows() * Kernel::kSums);
    }
    // Reading the row in order is several times faster than missing the cache all over it.
    if (additions.size() * 64 > sums.size() * sizeof(Int) / 8) {
      for (std::size_t at = 0; at < sums.size(); at += 64 / sizeof(Int)) __builtin_prefetch(&sums[at]);
    }
    constexpr std::size_t kAhead = 8;
    const Term* const terms = terms_.data();
    for (std::size_t at = 0; at < additions.size(); ++at) {
      __builtin_prefetch(terms + additions[std::min(at + kAhead, additions.size() - 1)].first);
      const Addition addition = additions[at];
      const std::span run(terms + addition.first, addition.size);
      addition.sign > 0 ? add_run<Kernel, +1>(addition.value, run, sums.data())
                        : add_run<Kernel, -1>(addition.value, run, sums.data());
    }
  };
  with_kernel(similarity_, [&](auto kernel) { std::visit([&](auto& sums) { add(kernel, sums); }, slot.sums); });
  slot.first_addition = slot.end_addition = 0;
  return &slot.sums;
}

void DenseRows::apply_queued() {
  const std::size_t grain = terms_.size() < 20'000 ? busy_slots_.size() : 8;
  workers_.for_each(busy_slots_.size(), grain, [this](std::size_t at, std::size_t) {
    if (const Slot& slot = slots_[busy_slots_[at]]; slot.end_addition > 0) bring_up_to_date(slot.row);
  });
  busy_slots_.clear();
  terms_.clear();
  links_.clear();
}

bool DenseRows::wants(std::int64_t size) {
  return --vacancies_ >= 0 || (!by_size_.empty() && size > 2 * by_size_.begin()->first && --replacements_ >= 0);
}

void DenseRows::keep(Id row, std::int64_t size, DenseSums sums) {
  slot_of_.resize(matrix_.rows(), kNoId);
  if (free_slots_.empty()) {
    free_slots_.push_back(static_cast<Id>(slots_.size()));
    slots_.emplace_back();
  }
  slot_of_[row] = free_slots_.back();
  free_slots_.pop_back();
  weight_ += 1 + sums.index();
  by_size_.emplace(size, row);
  slots_[slot_of_[row]] = {row, size, std::move(sums)};
}

void DenseRows::drop(Id row) {
  Slot& slot = slots_[slot_of_[row]];
  weight_ -= 1 + slot.sums.index();
  by_size_.erase({slot.size, row});
  free_slots_.push_back(std::exchange(slot_of_[row], kNoId));
  slot = Slot();
}

void DenseRows::fit(std::size_t budget_bytes) {
  while (bytes() > budget_bytes) drop(by_size_.begin()->second);
  vacancies_ = static_cast<std::int64_t>((budget_bytes - bytes()) / narrow_row_bytes());
  replacements_ = 4;
}

void DenseRows::drop_narrow(Id row) {
  if (const DenseSums* sums = find(row); sums != nullptr && sums->index() == 0) drop(row);
}

void DenseRows::drop_all_narrow() {
  for (Id row = 0; row < slot_of_.size(); ++row) drop_narrow(row);
}

}  // namespace freshet
