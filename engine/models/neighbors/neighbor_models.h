#pragma once

#include "engine/models/model.h"
#include "engine/models/neighbors/neighbors.h"
#include "engine/models/neighbors/user_matrix.h"

namespace freshet {

// Finds the items that share the most users. The lists are ranked only if the settings make use of them.
class ItemNeighborModel final : public Model {
 public:
  ItemNeighborModel(const EngineSettings& settings, const Cells& cells, Tables& tables, Workers& workers,
                    bool rebuilding);

  Neighbors& lists() { return lists_; }

  void apply(const Delta& delta) override;
  Steps update(const Budget& budget) override;
  void forget_item(ItemId item) override { lists_.forget(item); }
  void verify(std::vector<std::string>& differences, const ReportProgress& progress) override;
  std::size_t resident_bytes() const override { return lists_.resident_bytes(); }

 private:
  const EngineSettings& settings_;
  const Cells& cells_;
  ItemMatrix matrix_;
  Neighbors lists_;
};

// Finds the users that share the most items.
class UserNeighborModel final : public Model {
 public:
  UserNeighborModel(const EngineSettings& settings, const Cells& cells, Tables& tables, Workers& workers,
                    bool rebuilding);
  // Erases the stored lists. Call it when the state is rebuilt without this model.
  static void discard_stored(Tables& tables);

  Neighbors& lists() { return lists_; }

  void apply(const Delta& delta) override;
  Steps update(const Budget& budget) override;
  void forget_user(UserId user) override;
  void verify(std::vector<std::string>& differences, const ReportProgress& progress) override;
  std::size_t resident_bytes() const override { return matrix_.resident_bytes() + lists_.resident_bytes(); }

 private:
  const EngineSettings& settings_;
  const Cells& cells_;
  UserMatrix matrix_;
  Neighbors lists_;
};

}  // namespace freshet
