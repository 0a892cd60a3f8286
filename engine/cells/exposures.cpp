#include "engine/cells/exposures.h"

#include <algorithm>

namespace freshet {

Exposures::Exposure Exposures::operator[](std::size_t at) const {
  const Entry& entry = entries_[at];
  return {entry.time, {&names_[entry.name_at], entry.name_last + std::size_t{1}}, entry.scenario, entry.is_click};
}

std::size_t Exposures::count_until(Time time) const {
  return std::ranges::upper_bound(entries_, time, {}, &Entry::time) - entries_.begin();
}

bool Exposures::has(const Exposure& exposure) const {
  for (std::size_t at = count_until(exposure.time); at > 0 && entries_[at - 1].time == exposure.time; --at) {
    if ((*this)[at - 1] == exposure) return true;
  }
  return exposure.time < forgotten_until_;
}

void Exposures::add(const Exposure& exposure) {
  static_assert(kMaxIdBytes <= 256);
  constexpr std::size_t kMost = 20'000;  // Only a robot has so many.
  if (size() == kMost) {
    forgotten_until_ = entries_[kMost / 4].time;
    drop_oldest(kMost / 4);
  }
  reserve_one_more(entries_);
  entries_.insert(entries_.begin() + count_until(exposure.time),
                  {exposure.time, static_cast<std::uint32_t>(names_.size()), exposure.scenario,
                   static_cast<std::uint8_t>(exposure.item.size() - 1), exposure.is_click});
  names_.insert(names_.end(), exposure.item.begin(), exposure.item.end());
}

void Exposures::drop_oldest(std::size_t count) {
  if (count == 0) return;
  Exposures kept;
  for (std::size_t at = count; at < size(); ++at) kept.add((*this)[at]);
  entries_ = std::move(kept.entries_);
  names_ = std::move(kept.names_);
}

void Exposures::write(ByteWriter& out) const {
  out.put(expiry_check);
  out.put(forgotten_until_);
  out.put_all(entries_);
  out.put_all(names_);
  out.put_all(shares);
}

void Exposures::read(ByteReader& in) {
  in.get(expiry_check);
  in.get(forgotten_until_);
  in.get_all(entries_);
  in.get_all(names_);
  in.get_all(shares);
}

}  // namespace freshet
