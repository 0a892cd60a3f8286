#pragma once

#include "engine/ranking/eligibility.h"

namespace freshet {

// The subject's own items that may be recommended again, with how often and how recently each was chosen. Each thread
// has its own.
class OwnItems {
 public:
  struct Own {
    const Cell* cell;
    std::uint32_t place;             // The position in the history, where the newest is 0.
    float times, lately, this_year;  // The number of events: in total, decayed over weeks, and decayed over months.
    Time first;
  };

  void reset(const Catalog& catalog, const Subject& subject, const Eligibility& eligibility, Time now);

  std::span<const Own> newest_first() const { return own_; }
  // Returns the share of the subject's items that were chosen more than once.
  float repeat_rate() const { return repeat_rate_; }

 private:
  std::vector<Own> own_;
  float repeat_rate_ = 0;
  Facts facts_;
};

}  // namespace freshet
