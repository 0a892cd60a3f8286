#include "engine/models/neighbors/dense_rows.h"

#include <cassert>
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
      workers_(workers),
      parts_(workers.count()) {}

// Rows grow in steps of a sixteenth to an eighth.
std::size_t DenseRows::padded_rows() const {
  const std::size_t step = std::max<std::size_t>(std::bit_floor(matrix_.rows()) / 8, 16);
  return (matrix_.rows() / step + 1) * step;
}

void DenseRows::queue(std::span<const LinkChange> changes) {
  if (count() == 0) return;
  slot_of_.resize(matrix_.rows(), kNoId);
  held_.resize(matrix_.rows());
  busy_parts_ = changes.size() < 500 ? 1 : parts_.size();
  for (std::size_t number = 0; number < busy_parts_; ++number) {
    std::size_t size = changes.size() / (busy_parts_ - number);
    while (size > 0 && size < changes.size() && changes[size].link == changes[size - 1].link) ++size;
    parts_[number].unqueued = changes.first(size);
    changes = changes.subspan(size);
  }
  for (const std::size_t parts = busy_parts_;; busy_parts_ = parts) {
    workers_.for_each(parts, 1, [this](std::size_t number, std::size_t) { fill(parts_[number]); });
    if (std::ranges::all_of(parts_, [](const Part& part) { return part.unqueued.empty(); })) return;
    apply_queued();
  }
}

void DenseRows::fill(Part& part) const {
  const std::span<const LinkChange> changes = part.unqueued;
  CellScratch scratch;
  std::size_t first = 0;
  for (std::size_t end = 0, expected = 0; first < changes.size() && part.terms.size() < kTermsPerGroup / parts_.size();
       first = end) {
    if (first >= expected) {
      matrix_.expect(FewIds(changes, first, &LinkChange::link));
      expected = first + kLookAhead;
    }
    while (end < changes.size() && changes[end].link == changes[first].link) ++end;
    queue_link(matrix_.cells_of(changes[first].link, scratch), changes.subspan(first, end - first), part);
  }
  part.unqueued = changes.subspan(first);
  group_by_row(part);
}

void DenseRows::queue_link(std::span<const Cell> cells, std::span<const LinkChange> changes, Part& part) const {
  std::vector<Term>& terms = part.terms;
  const auto position = [&terms] { return static_cast<std::uint32_t>(terms.size()); };
  LinkRuns& runs = part.links.emplace_back();
  runs.left_out = changes[0].link < is_unread_.size() && is_unread_[changes[0].link] ? growing_ : kNoId;
  // All the cells go only into rows that changed. Where few rows are held, that is seldom one of them.
  const bool needs_all = std::ranges::any_of(changes, [this](const LinkChange& change) { return holds(change.row); });
  const auto append = [&](const auto& wanted) {
    const std::size_t start = terms.size();
    terms.resize(start + cells.size());
    Term* next = terms.data() + start;
    for (const Cell cell : cells) {
      *next = {cell.id, cell.value};
      next += static_cast<int>(counts_in(similarity_, cell)) & static_cast<int>(wanted(cell.id));
    }
    terms.resize(next - terms.data());
  };
  runs.now = position();
  needs_all ? append([](Id) { return true; }) : append([this](Id row) { return holds(row); });
  for (const auto& [start, sign] : {std::pair{&runs.joined, +1}, std::pair{&runs.left, -1}}) {
    *start = position();
    for (const LinkChange& change : changes) {
      if (change.sign == sign) terms.push_back({change.row, change.value});
    }
  }
  runs.end = position();
  runs.all_new = needs_all && runs.left == runs.end && runs.left - runs.joined == runs.joined - runs.now;
}

// With B the link's cells now and D their signed change, the pairs change by B x D + D x B - D x D.
template <class Visit>
void DenseRows::for_each_addition(const Part& part, const Visit& visit) const {
  const Term* const terms = part.terms.data();
  Id left_out = kNoId;
  struct Run {
    std::uint32_t first, end;
    std::int32_t sign;
  };
  const auto multiply = [&](const Run rows, const Run others, int sign) {
    if (others.first == others.end) return;
    for (std::uint32_t at = rows.first; at < rows.end; ++at) {
      if (holds(terms[at].row) && terms[at].row != left_out) {
        visit(slot_of_[terms[at].row],
              Addition{others.first, others.end - others.first, terms[at].value, sign * rows.sign * others.sign});
      }
    }
  };
  for (const LinkRuns& link : part.links) {
    left_out = link.left_out;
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

void DenseRows::group_by_row(Part& part) const {
  part.ranges.resize(slots_.size());
  auto* const ranges = part.ranges.data();
  for_each_addition(part, [&](Id slot, const Addition&) {
    if (ranges[slot].second++ == 0) part.busy_slots.push_back(slot);
  });
  std::uint32_t total = 0;
  for (const Id slot : part.busy_slots) total += std::exchange(ranges[slot], {total, total}).second;
  if (part.additions.size() < total) part.additions.resize(total);
  for_each_addition(part, [ranges, additions = part.additions.data()](Id slot, const Addition& addition) {
    additions[ranges[slot].second++] = addition;
  });
}

// Calls add(kernel, sums), with room for every row.
template <class Add>
void DenseRows::add_to(Slot& slot, const Add& add) {
  const auto with_room = [&]<class Kernel>(Kernel kernel, auto& sums) {
    if (sums.size() < matrix_.rows() * Kernel::kSums) {
      sums.reserve(padded_rows() * Kernel::kSums);
      sums.resize(padded_rows() * Kernel::kSums);
    }
    add(kernel, std::span(sums));
  };
  with_kernel(similarity_, [&](auto kernel) { std::visit([&](auto& sums) { with_room(kernel, sums); }, slot.sums); });
}

void DenseRows::add_queued(Id slot) {
  std::size_t count = 0;
  for (const Part& part : std::span(parts_).first(busy_parts_))
    count += slot < part.ranges.size() ? part.ranges[slot].second - part.ranges[slot].first : 0;
  if (count == 0) return;
  add_to(slots_[slot], [&]<class Kernel, class Int>(Kernel, std::span<Int> sums) {
    // Reading the row in order is several times faster than missing the cache all over it.
    if (count * 64 > sums.size_bytes() / 8) prefetch_all(sums);
    for (Part& part : std::span(parts_).first(busy_parts_)) {
      const auto [first, end] = std::exchange(part.ranges[slot], {});
      constexpr std::uint32_t kAhead = 8;
      const Term* const terms = part.terms.data();
      const Addition* const additions = part.additions.data();
      for (std::uint32_t at = first; at < end; ++at) {
        prefetch_line(terms + additions[std::min(at + kAhead, end - 1)].first);
        const Addition addition = additions[at];
        const std::span run(terms + addition.first, addition.size);
        addition.sign > 0 ? add_run<Kernel, +1>(addition.value, run, sums.data())
                          : add_run<Kernel, -1>(addition.value, run, sums.data());
      }
    }
  });
}

const DenseSums* DenseRows::bring_up_to_date(Id row) {
  if (find(row) != nullptr) add_queued(slot_of_[row]);
  return find(row);
}

void DenseRows::apply_queued() {
  const std::span<Part> parts = std::span(parts_).first(busy_parts_);
  for (Part& part : parts) {
    const std::size_t grain = part.terms.size() < 10'000 ? part.busy_slots.size() : 8;
    workers_.for_each(part.busy_slots.size(), grain,
                      [&](std::size_t at, std::size_t) { add_queued(part.busy_slots[at]); });
    part.busy_slots.clear();
    part.terms.clear();
    part.links.clear();
  }
  busy_parts_ = 0;
}

// A link that has been read counts with its changes, and so does one that joins the row later. Any other is read as it
// is by then.
bool DenseRows::grow(Id row, std::int64_t size, bool narrow, std::size_t links, ReadWriteLock& lock) {
  assert(busy_parts_ == 0 && find(row) == nullptr && (growing_ == row || growing_ == kNoId));
  if (row != growing_) {
    keep(row, size, narrow ? DenseSums() : DenseSums(std::vector<std::int64_t>()));
    growing_ = row;
    lock.with_readers([&] {
      unread_links_ = matrix_.links_of(row);
      is_unread_.assign(unread_links_.empty() ? 0 : std::ranges::max(unread_links_) + 1, false);
      for (const Id link : unread_links_) is_unread_[link] = true;
    });
  }
  const auto read_links = [&]<class Kernel>(Kernel, auto sums) {
    CellScratch scratch;
    const std::span<const Id> next = std::span(unread_links_).last(std::min(links, unread_links_.size()));
    for (std::size_t at = 0; at < next.size(); ++at) {
      if (at % kLookAhead == 0) matrix_.expect(few_from(next, at));
      is_unread_[next[at]] = false;
      const std::span<const Cell> cells = matrix_.cells_of(next[at], scratch);
      const auto own = std::ranges::find(cells, row, &Cell::id);
      if (own == cells.end() || !counts_in(similarity_, *own)) continue;
      for (const Cell cell : cells) {
        if (counts_in(similarity_, cell)) add_pair<Kernel, +1>(own->value, cell.value, &sums[cell.id * Kernel::kSums]);
      }
    }
    unread_links_.resize(unread_links_.size() - next.size());
  };
  lock.with_readers([&] { add_to(slots_[slot_of_[row]], read_links); });
  if (unread_links_.empty()) growing_ = kNoId;
  return growing_ == kNoId;
}

bool DenseRows::wants(std::int64_t size) {
  return --vacancies_ >= 0 || (!by_size_.empty() && size > 2 * by_size_.begin()->first && --replacements_ >= 0);
}

void DenseRows::keep(Id row, std::int64_t size, DenseSums sums) {
  drop(row);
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
  if (!has_slot(row)) return;
  if (row == growing_) growing_ = kNoId;
  // What was queued for it must not reach the next row in its slot.
  for (Part& part : parts_) {
    if (slot_of_[row] < part.ranges.size()) part.ranges[slot_of_[row]] = {};
  }
  Slot& slot = slots_[slot_of_[row]];
  weight_ -= 1 + slot.sums.index();
  by_size_.erase({slot.size, row});
  free_slots_.push_back(std::exchange(slot_of_[row], kNoId));
  held_[row] = false;
  slot = Slot();
}

void DenseRows::fit(std::size_t budget_bytes) {
  for (auto least = by_size_.begin(); least != by_size_.end() && bytes() > budget_bytes;) {
    if (const Id row = (least++)->second; row != growing_) drop(row);
  }
  vacancies_ = static_cast<std::int64_t>((budget_bytes - std::min(budget_bytes, bytes())) / narrow_row_bytes());
  replacements_ = 4;
}

void DenseRows::drop_narrow(Id row) {
  if (has_slot(row) && slots_[slot_of_[row]].sums.index() == 0) drop(row);
}

void DenseRows::drop_all_narrow() {
  for (Id row = 0; row < slot_of_.size(); ++row) drop_narrow(row);
}

}  // namespace freshet
