#include "state/value_log.h"

#include <algorithm>
#include <boost/endian/conversion.hpp>
#include <cstddef>
#include <cstring>

#include "engine/base/check.h"

namespace freshet {
namespace {

// All of a key but its last byte, and then that size.
std::uint64_t page_of(std::string_view key) {
  std::array<unsigned char, 8> bytes{};
  std::ranges::copy(key.substr(0, key.size() - 1), bytes.begin());
  bytes.back() = key.size() - 1;
  return boost::endian::load_big_u64(bytes.data());
}

std::string first_key_of(std::uint64_t page) {
  const boost::endian::big_uint64_t bytes = page;
  return std::string(bytes.data(), bytes.data() + (page & 0xff)) + '\0';
}

// Only this process reads the files, so any good hash will do.
std::uint32_t checksum_of(std::string_view bytes) {
  return static_cast<std::uint32_t>(std::hash<std::string_view>()(bytes));
}

template <class Plain>
std::string_view plain_bytes(const Plain& plain) {
  return {reinterpret_cast<const char*>(&plain), sizeof plain};
}

}  // namespace

std::uint32_t ValueLog::Place::expected_checksum() const {
  return checksum_of(plain_bytes(*this).substr(0, offsetof(Place, checksum)));
}

ValueLog::Place ValueLog::Place::sealed() const { return {kind, offset, size, value_checksum, expected_checksum()}; }

template <std::size_t kCount>
std::array<ValueLog::Place, kCount> ValueLog::read_places(std::uint64_t offset) const {
  thread_local std::string bytes;
  bytes.clear();
  std::array<Place, kCount> places;
  places_->read(offset, sizeof places, bytes);
  std::memcpy(places.data(), bytes.data(), sizeof places);
  for (const Place& place : places) {
    if (place.checksum != place.expected_checksum()) places_->report_damage();
  }
  return places;
}

void ValueLog::read_value(const Place& place, std::string& value) const {
  value.clear();
  values_->read(place.offset, place.size, value);
  if (checksum_of(value) != place.value_checksum) values_->report_damage();
}

// Over the keys of one size. Those of another could fall between two of a page.
class ValueLog::Cursor final : public ChangeCursor {
 public:
  Cursor(const ValueLog& log, std::size_t key_size, std::string_view from) : log_(log) {
    for (const auto& [page, offset] : log.page_offsets_) {
      std::string last = first_key_of(page);
      last.back() = '\xff';
      if (last.size() == key_size && last >= from) pages_.emplace_back(page, offset);
    }
    std::ranges::sort(pages_);
    skip_gaps();
    while (Cursor::valid() && key_ < from) Cursor::next();
  }

  bool valid() const override { return at_ / page_.size() < pages_.size(); }
  std::string_view key() const override { return key_; }

  std::optional<std::string_view> value() override {
    if (place().kind == Found::kErased) return std::nullopt;
    log_.read_value(place(), value_);
    return value_;
  }

  void next() override {
    ++at_;
    skip_gaps();
  }

 private:
  const Place& place() const { return page_[at_ % page_.size()]; }

  void skip_gaps() {
    for (; Cursor::valid(); ++at_) {
      if (at_ % page_.size() == 0) {
        const auto [page, offset] = pages_[at_ / page_.size()];
        page_ = log_.read_places<std::tuple_size_v<Page>>(offset);
        key_ = first_key_of(page);
      }
      key_.back() = static_cast<char>(at_);
      if (place().kind != Found::kNothing) return;
    }
  }

  const ValueLog& log_;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> pages_;
  std::size_t at_ = 0;  // Counts the places of all those pages.
  Page page_;
  std::string key_, value_;
};

ValueLog::ValueLog(std::filesystem::path folder, std::uint64_t least_garbage, std::size_t place_bytes)
    : folder_(std::move(folder)),
      least_garbage_(least_garbage),
      place_bytes_(place_bytes),
      places_(std::make_unique<SpillFile>(folder_, place_bytes)),
      values_(std::make_unique<SpillFile>(folder_)) {}

void ValueLog::put(std::string_view key, std::optional<std::string_view> value) {
  FRESHET_CHECK(takes(key));
  const auto [page, is_new] = page_offsets_.try_emplace(page_of(key), page_offsets_.size() * sizeof(Page));
  if (is_new) {
    Page empty;
    empty.fill(Place().sealed());
    places_->append(plain_bytes(empty));
  }
  const std::uint64_t offset = page->second + static_cast<std::uint8_t>(key.back()) * sizeof(Place);
  garbage_ += read_places<1>(offset)[0].size;
  const Place place =
      value ? Place{Found::kValue, values_->size(), static_cast<std::uint32_t>(value->size()), checksum_of(*value)}
            : Place{Found::kErased};
  if (value) values_->append(*value);
  places_->overwrite(offset, plain_bytes(place.sealed()));
  if (value && garbage_ > std::max(least_garbage_, value_bytes() - garbage_)) collect_garbage();
}

Found ValueLog::get(std::string_view key, std::string& value) const {
  const auto page = page_offsets_.find(page_of(key));
  if (page == page_offsets_.end()) return Found::kNothing;
  const Place place = read_places<1>(page->second + static_cast<std::uint8_t>(key.back()) * sizeof(Place))[0];
  if (place.kind == Found::kValue) read_value(place, value);
  return place.kind;
}

std::unique_ptr<ChangeCursor> ValueLog::changes_from(std::string_view key) const {
  std::unique_ptr<ChangeCursor> all = std::make_unique<Cursor>(*this, kLongestKey, key);
  for (std::size_t size = kShortestKey; size < kLongestKey; ++size)
    all = std::make_unique<MergedChanges>(std::move(all), std::make_unique<Cursor>(*this, size, key));
  return all;
}

// Into new files, so that a full disk leaves the old ones whole.
void ValueLog::collect_garbage() {
  auto places = std::make_unique<SpillFile>(folder_, place_bytes_), live = std::make_unique<SpillFile>(folder_);
  std::string value;
  for (std::uint64_t offset = 0; offset < page_offsets_.size() * sizeof(Page); offset += sizeof(Page)) {
    Page page = read_places<std::tuple_size_v<Page>>(offset);
    for (Place& place : page) {
      if (place.kind != Found::kValue) continue;
      read_value(place, value);
      place.offset = live->size();
      place = place.sealed();
      live->append(value);
    }
    places->append(plain_bytes(page));
  }
  places_ = std::move(places);
  values_ = std::move(live);
  garbage_ = 0;
}

}  // namespace freshet
