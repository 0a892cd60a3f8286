#pragma once

#include "engine/models/view.h"
#include "engine/ranking/eligibility.h"
#include "engine/ranking/item_sums.h"
#include "engine/ranking/pick.h"

namespace freshet {

// The model `user_knn`: what the most similar users chose lately. Each thread has its own.
class Peers {
 public:
  explicit Peers(const View& view) : view_(view) {}

  // Adds all that it has and that is allowed, in no order.
  void pick(UserId user, const Eligibility& eligibility, std::vector<Pick>& picks);

 private:
  const View& view_;
  ItemSums<float> scores_;
  User peer_;
};

}  // namespace freshet
