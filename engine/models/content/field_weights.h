#pragma once

#include "engine/base/id_marks.h"
#include "engine/models/model.h"

namespace freshet {

// How much each attribute says about what goes together: how often two items that one user chose in a row share a
// value, beyond how often two users' items do. So a stock count is ignored without a setting.
class FieldWeights final : public Model {
 public:
  FieldWeights(const Catalog& catalog, Tables& tables, bool discard_stored);

  void apply(const Delta& delta) override;
  void update(const Budget& /*budget*/) override {}
  void verify(std::vector<std::string>& /*differences*/, const ReportProgress& /*progress*/) override {}

  // From 0 to 1.
  float of(const TermIndex::Field& field) const;

 private:
  struct Matches {
    float in_a_row = 0, by_chance = 0;
  };

  void count(ItemId item, ItemId other, float Matches::*which);

  const Catalog& catalog_;
  SingleRecord record_;
  std::map<std::string, Matches> matches_;
  UserId last_user_ = kNoId;
  ItemId last_item_ = kNoId;
  IdMarks shared_;
};

}  // namespace freshet
