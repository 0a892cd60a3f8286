#pragma once

#include "engine/models/view.h"
#include "engine/ranking/eligibility.h"
#include "engine/ranking/item_sums.h"
#include "engine/ranking/pick.h"

namespace freshet {

// The `user_knn` model, which recommends what the most similar users chose recently. Each thread has its own.
class UserKnn {
 public:
  explicit UserKnn(const View& view) : view_(view) {}

  // Appends all allowed results to `picks`, unsorted.
  void pick(UserId user, const Eligibility& eligibility, std::vector<Pick>& picks);

 private:
  const View& view_;
  ItemSums<float> scores_;
  User peer_;
};

}  // namespace freshet
