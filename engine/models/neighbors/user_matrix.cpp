#include "engine/models/neighbors/user_matrix.h"

namespace freshet {

UserMatrix::UserMatrix(const Cells& cells)
    : cells_(cells),
      cap_(std::min(cells.rules().cap, SIZE_MAX / 8)),
      names_(cells.user_count()),
      audiences_(cells.catalog().size()) {
  cells.for_each_user([this](UserId id, const User& user) {
    learn_name(id, user.name);
    user.history.for_each_cell(cells_.rules(), [&](const Cell& cell) { add_unsorted(audiences_[cell.id], id, cell); });
  });
  for (Audience& audience : audiences_) {
    sort_and_cut(audience);
    audience.cells.shrink_to_fit();
    heap_bytes_ += heap_bytes(audience.cells);
  }
}

bool UserMatrix::older(const Cell& left, const Cell& right) const {
  return left.time != right.time ? left.time < right.time : names_[left.id] < names_[right.id];
}

void UserMatrix::learn_name(UserId user, const std::string& name) {
  names_[user] = name;
  heap_bytes_ += heap_bytes(names_[user]);
}

void UserMatrix::forget_name(UserId user) {
  heap_bytes_ -= heap_bytes(names_[user]);
  std::string().swap(names_[user]);
}

void UserMatrix::add_unsorted(Audience& audience, UserId user, Cell cell) const {
  cell.id = user;
  audience.cells.push_back(cell);
  if (audience.cells.size() > 3 * cap_) sort_and_cut(audience);
}

void UserMatrix::sort_and_cut(Audience& audience) const {
  std::ranges::sort(audience.cells, [this](const Cell& left, const Cell& right) { return older(left, right); });
  if (audience.cells.size() <= 2 * cap_) return;
  audience.cells.erase(audience.cells.begin(), audience.cells.end() - 2 * cap_);
  audience.complete = false;
}

std::span<const Cell> UserMatrix::newest(ItemId item) const {
  const std::span<const Cell> kept = audiences_[item].cells;
  return kept.last(std::min(cap_, kept.size()));
}

void UserMatrix::for_each_link(Id row, CellScratch& scratch, const VisitCells& visit) const {
  cells_.peek_user(row, scratch.user).history.for_each_cell(cells_.rules(), [&](const Cell& cell) {
    visit(newest(cell.id));
  });
}

std::vector<Id> UserMatrix::links_of(Id row) const {
  std::vector<Id> items;
  User scratch;
  cells_.peek_user(row, scratch).history.for_each_cell(cells_.rules(), [&items](const Cell& cell) {
    items.push_back(cell.id);
  });
  return items;
}

void UserMatrix::update(const AudienceChanged& changed) {
  names_.resize(cells_.user_count());
  audiences_.resize(cells_.catalog().size());
  User scratch;
  for (const Note& note : notes_) {
    if (names_[note.user].empty()) learn_name(note.user, cells_.peek_user(note.user, scratch).name);
  }
  std::ranges::stable_sort(notes_, {}, [](const Note& note) { return std::pair(note.item, note.user); });
  for (auto first = notes_.begin(); first != notes_.end();) {
    const auto end = std::ranges::upper_bound(first, notes_.end(), first->item, {}, &Note::item);
    update_audience({first, end}, changed);
    first = end;
  }
  notes_.clear();
}

void UserMatrix::update_audience(std::span<const Note> notes, const AudienceChanged& changed) {
  const ItemId item = notes.front().item;
  Audience& audience = audiences_[item];
  std::vector<Cell>& kept = audience.cells;
  const std::vector<Cell> before(newest(item).begin(), newest(item).end());
  const auto order = [this](const Cell& left, const Cell& right) { return older(left, right); };
  heap_bytes_ -= heap_bytes(kept);

  std::erase_if(kept, [&](const Cell& cell) { return std::ranges::binary_search(notes, cell.id, {}, &Note::user); });
  for (std::size_t at = 0; at < notes.size(); ++at) {
    const bool is_latest = at + 1 == notes.size() || notes[at + 1].user != notes[at].user;
    if (!is_latest || !notes[at].cell) continue;
    Cell cell = *notes[at].cell;
    cell.id = notes[at].user;
    if (!audience.complete && (kept.empty() || older(cell, kept.front()))) continue;
    reserve_one_more(kept);
    kept.insert(std::ranges::upper_bound(kept, cell, order), cell);
    if (kept.size() > 2 * cap_) {
      kept.erase(kept.begin());
      audience.complete = false;
    }
  }
  if (!audience.complete && kept.size() < cap_) {
    audience = Audience();
    CellScratch scratch;
    cells_.for_each_user_of(item, scratch, [&](UserId id, const User& user) {
      add_unsorted(audience, id, *user.history.cell(item, cells_.rules()));
    });
    sort_and_cut(audience);
  }
  heap_bytes_ += heap_bytes(kept);

  const std::span<const Cell> after = newest(item);
  auto old_cell = before.begin();
  auto new_cell = after.begin();
  while (old_cell != before.end() || new_cell != after.end()) {
    if (old_cell != before.end() && new_cell != after.end() && *old_cell == *new_cell) {
      ++old_cell;
      ++new_cell;
    } else if (new_cell == after.end() || (old_cell != before.end() && !older(*new_cell, *old_cell))) {
      changed(item, *old_cell++, -1);
    } else {
      changed(item, *new_cell++, +1);
    }
  }
}

}  // namespace freshet
