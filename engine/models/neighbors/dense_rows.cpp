#include "engine/models/neighbors/dense_rows.h"

#include "engine/models/neighbors/kernels.h"

namespace freshet {
namespace {

// Bounds the memory of one group of additions, at about 20 bytes a term.
constexpr std::size_t kTermsPerGroup = 1'000'000;

template <class Kernel, int kSign, class Term, class Int>
void add_run(Hundredths value, std::span<const Term> run, Int* sums) {
  for (const Term term : run) add_pair<Kernel, kSign>(value, term.value, sums + term.row * Kernel::kSums);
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
  held_.resize(matrix_.rows());
  CellScratch scratch;
  for (std::size_t first = 0, end = 0, expected = 0; first < changes.size(); first = end) {
    if (terms_.size() >= kTermsPerGroup) {
      group_by_row();
      apply_queued();
    }
    if (first >= expected) {
      std::array<Id, kLookAhead> links{};
      const std::span<const LinkChange> few = few_from(changes, first);
      std::ranges::transform(few, links.begin(), &LinkChange::link);
      matrix_.expect(std::span(links).first(few.size()));
      expected = first + few.size();
    }
    while (end < changes.size() && changes[end].link == changes[first].link) ++end;
    queue_link(matrix_.cells_of(changes[first].link, scratch), changes.subspan(first, end - first));
  }
  group_by_row();
}

void DenseRows::queue_link(std::span<const Cell> cells, std::span<const LinkChange> changes) {
  const auto position = [this] { return static_cast<std::uint32_t>(terms_.size()); };
  LinkRuns& runs = links_.emplace_back();
  // All the cells go only into rows that changed. Where few rows are held, that is seldom one of them.
  const bool needs_all = std::ranges::any_of(changes, [this](const LinkChange& change) { return holds(change.row); });
  const auto append = [&](const auto& wanted) {
    const std::size_t start = terms_.size();
    terms_.resize(start + cells.size());
    Term* next = terms_.data() + start;
    for (const Cell cell : cells) {
      *next = {cell.id, cell.value};
      next += static_cast<int>(counts_in(similarity_, cell)) & static_cast<int>(wanted(cell.id));
    }
    terms_.resize(next - terms_.data());
  };
  runs.now = position();
  needs_all ? append([](Id) { return true; }) : append([this](Id row) { return holds(row); });
  for (const auto& [start, sign] : {std::pair{&runs.joined, +1}, std::pair{&runs.left, -1}}) {
    *start = position();
    for (const LinkChange& change : changes) {
      if (change.sign == sign) terms_.push_back({change.row, change.value});
    }
  }
  runs.end = position();
  runs.all_new = needs_all && runs.left == runs.end && runs.left - runs.joined == runs.joined - runs.now;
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
      if (holds(terms_[at].row)) {
        visit(slot_of_[terms_[at].row],
              Addition{others.first, others.end - others.first, terms_[at].value, sign * rows.sign * others.sign});
      }
    }
  };
  for (const LinkRuns& link : links_) {
    const Run now{link.now, link.joined, +1}, joined{link.joined, link.left, +1}, left{link.left, link.end, -1};

    for (const Run& change : {joined, left}) {
      multiply(now, change, +1);
      if (link.all_new) break;  // The other two products cancel.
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
      for (std::size_t at = 0; at < sums.size(); at += 64 / sizeof(Int)) prefetch_line(&sums[at]);
    }
    constexpr std::size_t kAhead = 8;
    const Term* const terms = terms_.data();
    for (std::size_t at = 0; at < additions.size(); ++at) {
      prefetch_line(terms + additions[std::min(at + kAhead, additions.size() - 1)].first);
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
  held_.resize(matrix_.rows());
  if (free_slots_.empty()) {
    free_slots_.push_back(static_cast<Id>(slots_.size()));
    slots_.emplace_back();
  }
  slot_of_[row] = free_slots_.back();
  free_slots_.pop_back();
  held_[row] = true;
  weight_ += 1 + sums.index();
  by_size_.emplace(size, row);
  slots_[slot_of_[row]] = {row, size, std::move(sums)};
}

void DenseRows::drop(Id row) {
  Slot& slot = slots_[slot_of_[row]];
  weight_ -= 1 + slot.sums.index();
  by_size_.erase({slot.size, row});
  free_slots_.push_back(std::exchange(slot_of_[row], kNoId));
  held_[row] = false;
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
