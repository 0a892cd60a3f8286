#pragma once

#include "engine/ranking/eligibility.h"

namespace freshet {

// The subject's own items that may be listed again, with how often and how lately each was chosen. Each thread has its
// own.
class OwnItems {
 public:
  struct Own {
    const Cell* cell;
    std::uint32_t place;             // In the history, from the newest, which is 0.
    float times, lately, this_year;  // Its events: all, and decayed over weeks and over months.
    Time first;
  };

  void reset(const Catalog& catalog, const Subject& subject, const Eligibility& eligibility, Time now);

  std::span<const Own> newest_first() const { return own_; }
  // The share of the subject's items that they came back to.
  float repeat_rate() const { return repeat_rate_; }

 private:
  std::vector<Own> own_;
  float repeat_rate_ = 0;
  Facts facts_;
};

}  // namespace freshet
