#pragma once

#include "engine/models/neighbors/matrix.h"

namespace freshet {

// The matrix for user neighbours: rows are users, and links are items. It keeps each item's newest cells (its audience)
// and every user's name in memory, so it exists only while the settings need user neighbours.
class UserMatrix final : public Matrix {
 public:
  using AudienceChanged = std::function<void(ItemId item, const Cell& cell, int sign)>;

  // The constructor reads every cell.
  explicit UserMatrix(const Cells& cells);

  // Records a change to a cell, which takes effect at the next `update`. An empty `cell` means that it was removed.
  void note(UserId user, ItemId item, const std::optional<Cell>& cell) { notes_.push_back({item, user, cell}); }
  void update(const AudienceChanged& changed);
  void forget_name(UserId user);

  std::size_t rows() const override { return names_.size(); }
  std::string_view name(Id row) const override { return names_[row]; }
  bool eligible(Id /*row*/) const override { return true; }
  std::span<const Cell> cells_of(Id link, CellScratch& /*scratch*/) const override { return newest(link); }
  void for_each_link(Id row, CellScratch& scratch, const VisitCells& visit) const override;
  std::vector<Id> links_of(Id row) const override;

  std::size_t links() const { return audiences_.size(); }
  std::span<const Cell> newest(ItemId item) const;
  std::size_t resident_bytes() const { return heap_bytes(names_) + heap_bytes(audiences_) + heap_bytes_; }

 private:
  // An audience keeps up to twice the cap, so that many cells can be removed before the item must be read again.
  struct Audience {
    std::vector<Cell> cells;  // Oldest first.
    bool complete = true;     // If false, some cells older than all of these were left out.
  };
  struct Note {
    ItemId item;
    UserId user;
    std::optional<Cell> cell;
  };

  bool older(const Cell& left, const Cell& right) const;
  void learn_name(UserId user, const std::string& name);
  void add_unsorted(Audience& audience, UserId user, Cell cell) const;
  void sort_and_cut(Audience& audience) const;
  void update_audience(std::span<const Note> notes, const AudienceChanged& changed);

  const Cells& cells_;
  std::size_t cap_;
  std::vector<std::string> names_;
  std::vector<Audience> audiences_;
  std::vector<Note> notes_;
  std::size_t heap_bytes_ = 0;
};

}  // namespace freshet
