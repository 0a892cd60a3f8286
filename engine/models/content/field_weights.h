#pragma once

#include "engine/base/id_marks.h"
#include "engine/models/model.h"

namespace freshet {

// Learns how much each attribute says about which items go together. It counts how often two items that one user chose
// in a row share a value, and compares that with items of two different users. An irrelevant attribute, such as a stock
// count, is thus ignored without any setting.
class FieldWeights final : public Model {
 public:
  FieldWeights(const Catalog& catalog, Tables& tables, bool discard_stored);

  void apply(const Delta& delta) override;
  void verify(std::vector<std::string>& /*differences*/, const ReportProgress& /*progress*/) override {}

  // Returns the attribute's weight, from 0 to 1.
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
