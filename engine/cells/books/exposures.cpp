#include "engine/cells/books/exposures.h"

#include <algorithm>

namespace freshet {

Exposure Exposures::operator[](std::size_t at) const {
  const Entry& entry = entries_[at];
  return {.time = entry.time,
          .item = {&names_[entry.name_at], entry.name_last + std::size_t{1}},
          .scenario = entry.scenario,
          .source = entry.source,
          .is_inferred = entry.is_inferred != 0,
          .is_counted = entry.is_counted != 0,
          .place = entry.place};
}

std::size_t Exposures::count_until(Time time) const {
  if (entries_.empty() || entries_.back().time <= time) return size();
  return std::ranges::upper_bound(entries_, time, {}, &Entry::time) - entries_.begin();
}

void Exposures::add(const Exposure& exposure) {
  static_assert(kMaxIdBytes <= 256);
  reserve_one_more(entries_);
  entries_.insert(
      entries_.begin() + count_until(exposure.time),
      {exposure.time, exposure.source, static_cast<std::uint32_t>(names_.size()), exposure.scenario,
       static_cast<std::uint8_t>(exposure.item.size() - 1), exposure.is_inferred, exposure.is_counted, exposure.place});
  names_.insert(names_.end(), exposure.item.begin(), exposure.item.end());
}

void Exposures::revise(std::size_t at, const Exposure& click) {
  entries_[at].scenario = click.scenario;
  entries_[at].is_counted = click.is_counted ? 1 : 0;
  entries_[at].place = click.place;
}

void Exposures::erase_if(const std::function<bool(const Exposure&)>& test) {
  Exposures kept;
  for (std::size_t at = 0; at < size(); ++at) {
    if (!test((*this)[at])) kept.add((*this)[at]);
  }
  entries_ = std::move(kept.entries_);
  names_ = std::move(kept.names_);
}

void Exposures::write(ByteWriter& out) const {
  out.put(forgotten_until);
  out.put_all(entries_);
  out.put_all(names_);
}

void Exposures::read(ByteReader& in) {
  in.get(forgotten_until);
  in.get_all(entries_);
  in.get_all(names_);
}

}  // namespace freshet
