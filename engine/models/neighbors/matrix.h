#pragma once

#include "engine/cells/cells.h"
#include "engine/models/neighbors/similarity.h"

namespace freshet {

// The cost of fetching a user, in Interruption's units of work. A fetch misses the cache, and may read the disk.
inline constexpr std::size_t kWorkToFetchAUser = 64;

// The cells, seen along one axis. A row is what gets neighbours, and a link is what two rows can have in common. For
// item neighbours, rows are items and links are users. Any thread may read it while the owner changes nothing.
class Matrix {
 public:
  using VisitCells = std::function<void(std::span<const Cell>)>;

  virtual ~Matrix() = default;
  virtual std::size_t rows() const = 0;
  virtual std::string_view name(Id row) const = 0;
  virtual bool eligible(Id row) const = 0;
  // Returns the link's newest cells, up to `neighbors.max_history`.
  virtual std::span<const Cell> cells_of(Id link, CellScratch& scratch) const = 0;
  // Hints that `cells_of` will soon be called for these few links.
  virtual void expect(std::span<const Id> /*links*/) const {}
  // Visits `cells_of` for each link that has a cell with the row, even if that cell is too old to be among them.
  virtual void for_each_link(Id row, CellScratch& scratch, const VisitCells& visit) const = 0;

  // Returns the links that `for_each_link` visits.
  virtual std::vector<Id> links_of(Id row) const = 0;

  // Orders a neighbour list: by score, then by support, then by name.
  bool better(const Neighbor& left, const Neighbor& right) const {
    if (left.score != right.score) return left.score > right.score;
    return left.support != right.support ? left.support > right.support : name(left.id) < name(right.id);
  }
};

class ItemMatrix final : public Matrix {
 public:
  explicit ItemMatrix(const Cells& cells) : cells_(cells) {}

  std::size_t rows() const override { return cells_.catalog().size(); }
  std::string_view name(Id row) const override { return cells_.catalog().name(row); }
  bool eligible(Id row) const override { return cells_.catalog().eligible(row); }
  std::span<const Cell> cells_of(Id link, CellScratch& scratch) const override {
    return cells_.peek_user(link, scratch.user).history.recent();
  }
  void expect(std::span<const Id> links) const override { cells_.prefetch_users(links); }
  void for_each_link(Id row, CellScratch& scratch, const VisitCells& visit) const override {
    cells_.for_each_user_of(row, scratch, [&](UserId, const User& user) { visit(user.history.recent()); });
  }
  std::vector<Id> links_of(Id row) const override {
    CellScratch scratch;
    const std::span<const UserId> users = cells_.users_of(row, scratch);
    return {users.begin(), users.end()};
  }

 private:
  const Cells& cells_;
};

// A cell that joined (+1) or left (-1) the newest cells of its link.
struct LinkChange {
  Id link = 0;
  Id row = 0;
  Hundredths value = 0;
  std::int32_t sign = 0;
};

}  // namespace freshet
