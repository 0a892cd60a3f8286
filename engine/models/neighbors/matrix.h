#pragma once

#include "engine/cells/cells.h"
#include "engine/models/neighbors/similarity.h"

namespace freshet {

// As Interruption counts work. Such a fetch misses the processor's cache, and may go to the disk.
inline constexpr std::size_t kWorkToFetchAUser = 64;

// The cells along one axis. Rows are what gets neighbours, and links what joins them: for item neighbours, a row is
// an item and a link a user. Any thread may call while the owner changes nothing.
class Matrix {
 public:
  using VisitCells = std::function<void(std::span<const Cell>)>;

  virtual ~Matrix() = default;
  virtual std::size_t rows() const = 0;
  virtual std::string_view name(Id row) const = 0;
  virtual bool eligible(Id row) const = 0;
  // The link's newest cells, up to the cap.
  virtual std::span<const Cell> cells_of(Id link, CellScratch& scratch) const = 0;
  // A hint that `cells_of` these few is asked for soon.
  virtual void expect(std::span<const Id> /*links*/) const {}
  // `cells_of` each link that has a cell with the row, even where that cell lies beyond the cap.
  virtual void for_each_link(Id row, CellScratch& scratch, const VisitCells& visit) const = 0;

  // The links that `for_each_link` visits.
  virtual std::vector<Id> links_of(Id row) const = 0;

  // The order of a list.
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
