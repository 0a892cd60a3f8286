#include "engine/models/neighbors/dense_rows.h"

#include "engine/base/check.h"
#include "engine/models/neighbors/kernels.h"

namespace freshet {
namespace {

// This bounds the memory of one batch of additions, which takes about 20 bytes for each term.
constexpr std::size_t kTermsPerGroup = 1'000'000;

// With fewer changes than this, few of them fall in the same row, so grouping them by row gains nothing.
constexpr std::size_t kFewestGrouped = 500;

// A full cache accepts this many larger rows between two calls of `fit`, which bounds how far it exceeds its budget.
constexpr std::int64_t kReplacementsPerFit = 4;
constexpr std::size_t kSlotsPerTask = 8;

template <class Kernel, class Addition, class Term, class Int>
void add_run(const Addition addition, const Term* terms, Int* sums) {
  const std::span run(terms + addition.first, addition.size);
  if (addition.sign > 0) {
    for (const Term term : run) add_pair<Kernel, +1>(addition.value, term.value, sums + term.row * Kernel::kSums);
  } else {
    for (const Term term : run) add_pair<Kernel, -1>(addition.value, term.value, sums + term.row * Kernel::kSums);
  }
}

}  // namespace

DenseRows::DenseRows(Similarity similarity, const Matrix& matrix, Workers& workers)
    : similarity_(similarity),
      sums_per_pair_(with_kernel(similarity, [](auto kernel) { return kernel.kSums; })),
      matrix_(matrix),
      workers_(workers),
      parts_(workers.count()) {}

// Rows are padded so that they grow in steps of a sixteenth to an eighth, and are seldom reallocated.
std::size_t DenseRows::padded_rows() const {
  const std::size_t step = std::max<std::size_t>(std::bit_floor(matrix_.rows()) / 8, 16);
  return (matrix_.rows() / step + 1) * step;
}

void DenseRows::follow_matrix() {
  slot_of_.resize(matrix_.rows(), kNoId);
  held_.resize(matrix_.rows());
}

void DenseRows::queue(std::span<const LinkChange> changes) {
  if (count() == 0) return;
  follow_matrix();
  if (changes.size() < kFewestGrouped) {
    for (parts_[0].unqueued = changes; !parts_[0].unqueued.empty(); add_at_once(parts_[0])) fill(parts_[0]);
    return;
  }
  for (std::size_t left = parts_.size(); Part & part : parts_) {
    std::size_t size = changes.size() / left--;
    while (size > 0 && size < changes.size() && changes[size].link == changes[size - 1].link) ++size;
    part.unqueued = changes.first(size);
    changes = changes.subspan(size);
  }
  for (;;) {
    has_queued_ = true;
    workers_.for_each(parts_.size(), 1, [this](std::size_t number, std::size_t) {
      fill(parts_[number]);
      group_by_row(parts_[number]);
    });
    if (std::ranges::all_of(parts_, [](const Part& part) { return part.unqueued.empty(); })) return;
    apply_queued();
  }
}

void DenseRows::fill(Part& part) const {
  const std::span<const LinkChange> changes = part.unqueued;
  CellScratch scratch;
  part.links.clear();
  part.terms.resize(changes.size());
  const std::size_t most_terms = changes.size() + kTermsPerGroup / parts_.size();
  std::size_t first = 0;
  for (std::size_t end = 0, expected = 0; first < changes.size() && part.terms.size() < most_terms; first = end) {
    if (first >= expected) {
      matrix_.expect(FewIds(changes, first, &LinkChange::link));
      expected = first + kLookAhead;
    }
    while (end < changes.size() && changes[end].link == changes[first].link) ++end;
    queue_link(matrix_.cells_of(changes[first].link, scratch), changes.subspan(first, end - first), first, part);
  }
  part.unqueued = changes.subspan(first);
}

void DenseRows::queue_link(std::span<const Cell> cells, std::span<const LinkChange> changes, std::uint32_t place,
                           Part& part) const {
  std::vector<Term>& terms = part.terms;
  const auto position = [&terms] { return static_cast<std::uint32_t>(terms.size()); };
  LinkRuns& runs = part.links.emplace_back();
  runs.left_out = changes[0].link < is_unread_.size() && is_unread_[changes[0].link] ? growing_ : kNoId;
  // All of the link's cells are needed only if a cached row is among those that changed, which is rare in a small
  // cache. Otherwise it is enough to list the cells whose rows are cached.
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
  runs.now_end = position();
  for (const auto& [start, sign] : {std::pair{&runs.joined, +1}, std::pair{&runs.left, -1}}) {
    *start = place;
    for (const LinkChange& change : changes) {
      if (change.sign == sign) terms[place++] = {change.row, change.value};
    }
  }
  runs.end = place;
  runs.all_new = needs_all && runs.left == runs.end && runs.left - runs.joined == runs.now_end - runs.now;
}

// If B is the link's current cells and D is their signed change, the pair sums change by B x D + D x B - D x D.
template <class Visit>
void DenseRows::for_each_addition(const Term* terms, std::span<const LinkRuns> links, const Visit& visit) const {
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
  for (const LinkRuns& link : links) {
    left_out = link.left_out;
    const Run now{link.now, link.now_end, +1}, joined{link.joined, link.left, +1}, left{link.left, link.end, -1};

    for (const Run& change : {joined, left}) {
      multiply(now, change, +1);
      if (link.all_new) break;  // B equals D, so the other two products cancel.
      multiply(change, now, +1);
      multiply(change, joined, -1);
      multiply(change, left, -1);
    }
  }
}

void DenseRows::group_by_row(Part& part) const {
  // Sorting gives each row its runs in order of length, which lets the processor predict where each loop ends.
  std::ranges::sort(part.links, {}, [](const LinkRuns& link) { return link.left - link.joined; });
  part.ranges.resize(slots_.size());
  auto* const ranges = part.ranges.data();
  for_each_addition(part.terms.data(), part.links, [&](Id slot, const Addition&) {
    if (ranges[slot].second++ == 0) part.busy_slots.push_back(slot);
  });
  std::uint32_t total = 0;
  for (const Id slot : part.busy_slots) total += std::exchange(ranges[slot], {total, total}).second;
  constexpr std::size_t kAhead = 8;
  if (part.additions.size() < total + kAhead) part.additions.resize(total + kAhead);
  for_each_addition(part.terms.data(), part.links,
                    [ranges, additions = part.additions.data()](Id slot, const Addition& addition) {
                      Addition* const place = additions + ranges[slot].second++;
                      prefetch_line(place + kAhead);
                      *place = addition;
                    });
}

// Grows the slot's sums to cover every row, and calls add(kernel, sums).
template <class Add>
void DenseRows::add_to(Slot& slot, const Add& add) {
  const auto with_room = [&]<class Kernel>(Kernel kernel, auto& sums) {
    if (sums.size() < slot_of_.size() * Kernel::kSums) {
      sums.reserve(padded_rows() * Kernel::kSums);
      sums.resize(padded_rows() * Kernel::kSums);
    }
    add(kernel, std::span(sums));
  };
  with_kernel(similarity_, [&](auto kernel) { std::visit([&](auto& sums) { with_room(kernel, sums); }, slot.sums); });
}

// Nearly every sum is a cache miss, so each link's sums are prefetched before they are updated.
[[gnu::flatten]] void DenseRows::add_at_once(const Part& part) {
  const Term* const terms = part.terms.data();
  for (const LinkRuns& link : part.links) {
    const auto for_each_run = [&](const auto& visit) {
      for_each_addition(terms, {&link, 1}, [&](Id slot, const Addition addition) {
        add_to(slots_[slot], [&](auto kernel, auto sums) { visit(kernel, addition, sums.data()); });
      });
    };
    for_each_run([terms]<class Kernel>(Kernel, Addition addition, auto* sums) {
      for (const Term term : std::span(terms + addition.first, addition.size))
        prefetch_line(sums + term.row * Kernel::kSums);
    });
    for_each_run(
        [terms]<class Kernel>(Kernel, Addition addition, auto* sums) { add_run<Kernel>(addition, terms, sums); });
  }
}

void DenseRows::add_queued(Id slot) {
  if (!has_queued_) return;
  std::size_t count = 0;
  for (const Part& part : parts_)
    count += slot < part.ranges.size() ? part.ranges[slot].second - part.ranges[slot].first : 0;
  if (count == 0) return;
  add_to(slots_[slot], [&]<class Kernel>(Kernel, auto sums) {
    // With many additions, reading the whole row in order is several times faster than scattered cache misses.
    if (count * 64 > sums.size_bytes() / 8) read_into_cache(sums);
    for (Part& part : parts_) {
      const auto [first, end] = std::exchange(part.ranges[slot], {});
      for (const Addition addition : std::span(part.additions).subspan(first, end - first))
        add_run<Kernel>(addition, part.terms.data(), sums.data());
    }
  });
}

const DenseSums* DenseRows::bring_up_to_date(Id row) {
  if (find(row) != nullptr) add_queued(slot_of_[row]);
  return find(row);
}

void DenseRows::apply_queued() {
  for (Part& part : parts_) {
    workers_.for_each(part.busy_slots.size(), kSlotsPerTask,
                      [&](std::size_t at, std::size_t) { add_queued(part.busy_slots[at]); });
    part.busy_slots.clear();
  }
  has_queued_ = false;
}

void DenseRows::make_growing(Id row, std::int64_t size, bool narrow) {
  FRESHET_CHECK(!has_queued_ && find(row) == nullptr && (growing_ == row || growing_ == kNoId));
  follow_matrix();
  if (row == growing_) return;
  keep(row, size, narrow ? DenseSums() : DenseSums(std::vector<std::int64_t>()));
  growing_ = row;
  unread_links_.clear();
}

// Changes reach the growing row only for links that it has read, and for links that join it later. An unread link needs
// none, because its cells will include the changes by the time it is read.
bool DenseRows::grow(std::size_t links) {
  const Id row = growing_;
  if (unread_links_.empty()) {
    unread_links_ = matrix_.links_of(row);
    is_unread_.assign(unread_links_.empty() ? 0 : std::ranges::max(unread_links_) + 1, false);
    for (const Id link : unread_links_) is_unread_[link] = true;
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
  add_to(slots_[slot_of_[row]], read_links);
  return unread_links_.empty();
}

bool DenseRows::wants(std::int64_t size) {
  return --vacancies_ >= 0 || (!by_size_.empty() && size > 2 * by_size_.begin()->first && --replacements_ >= 0);
}

void DenseRows::keep(Id row, std::int64_t size, DenseSums sums) {
  drop(row);
  follow_matrix();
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
  // Discard the row's queued additions, or they would be applied to the next row in this slot.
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
  replacements_ = kReplacementsPerFit;
}

void DenseRows::drop_narrow(Id row) {
  if (has_slot(row) && slots_[slot_of_[row]].sums.index() == 0) drop(row);
}

void DenseRows::drop_all_narrow() {
  for (Id row = 0; row < slot_of_.size(); ++row) drop_narrow(row);
}

}  // namespace freshet
