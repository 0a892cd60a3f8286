#include "state/value_log.h"

#include <algorithm>
#include <boost/endian/conversion.hpp>
#include <cassert>

#include "state/rocks_setup.h"

namespace freshet {
namespace {

constexpr std::size_t kBufferedValueBytes = std::size_t{256} << 10;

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

void read_bytes(const rocksdb::RandomRWFile& file, std::uint64_t offset, std::size_t size, void* into) {
  rocksdb::Slice read;
  check_rocks(file.Read(offset, size, &read, static_cast<char*>(into)));
  if (read.size() != size) check_rocks(rocksdb::Status::IOError("a temporary file is cut short"));
}

template <class Plain>
Plain read_plain(const rocksdb::RandomRWFile& file, std::uint64_t offset) {
  Plain plain;
  read_bytes(file, offset, sizeof plain, &plain);
  return plain;
}

template <class Plain>
void write_plain(rocksdb::RandomRWFile& file, std::uint64_t offset, const Plain& plain) {
  check_rocks(file.Write(offset, {reinterpret_cast<const char*>(&plain), sizeof plain}));
}

}  // namespace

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
    log_.values_.read(place(), value_);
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
        page_ = read_plain<Page>(*log_.places_, offset);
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

ValueLog::Place ValueLog::Values::append(std::string_view value) {
  const Place place{Found::kValue, size(), static_cast<std::uint32_t>(value.size())};
  unwritten_ += value;
  if (unwritten_.size() < kBufferedValueBytes) return place;
  check_rocks(file_->Write(written_, unwritten_));
  written_ += unwritten_.size();
  unwritten_.clear();
  return place;
}

void ValueLog::Values::read(const Place& place, std::string& value) const {
  if (place.offset >= written_) {
    value.assign(unwritten_, place.offset - written_, place.size);
  } else {
    value.resize(place.size);
    read_bytes(*file_, place.offset, place.size, value.data());
  }
}

ValueLog::ValueLog(rocksdb::Env& env, std::filesystem::path folder, std::uint64_t least_garbage)
    : env_(env), folder_(std::move(folder)), least_garbage_(least_garbage), places_(new_file()), values_(new_file()) {}

std::unique_ptr<rocksdb::RandomRWFile> ValueLog::new_file() const {
  const std::string path = folder_ / "values";
  std::unique_ptr<rocksdb::RandomRWFile> file;
  check_rocks(rocksdb::WriteStringToFile(&env_, "", path));
  check_rocks(env_.NewRandomRWFile(path, &file, {}));
  check_rocks(env_.DeleteFile(path));
  return file;
}

void ValueLog::put(std::string_view key, std::optional<std::string_view> value) {
  assert(takes(key));
  const auto [page, is_new] = page_offsets_.try_emplace(page_of(key), page_offsets_.size() * sizeof(Page));
  if (is_new) write_plain(*places_, page->second, Page());
  const std::uint64_t offset = page->second + static_cast<std::uint8_t>(key.back()) * sizeof(Place);
  garbage_ += read_plain<Place>(*places_, offset).size;
  write_plain(*places_, offset, value ? values_.append(*value) : Place{Found::kErased});
  if (value && garbage_ > std::max(least_garbage_, value_bytes() - garbage_)) collect_garbage();
}

Found ValueLog::get(std::string_view key, std::string& value) const {
  const auto page = page_offsets_.find(page_of(key));
  if (page == page_offsets_.end()) return Found::kNothing;
  const auto place = read_plain<Place>(*places_, page->second + static_cast<std::uint8_t>(key.back()) * sizeof(Place));
  if (place.kind == Found::kValue) values_.read(place, value);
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
  std::unique_ptr<rocksdb::RandomRWFile> places = new_file();
  Values live(new_file());
  std::string value;
  for (std::uint64_t offset = 0; offset < page_offsets_.size() * sizeof(Page); offset += sizeof(Page)) {
    auto page = read_plain<Page>(*places_, offset);
    for (Place& place : page) {
      if (place.kind != Found::kValue) continue;
      values_.read(place, value);
      place = live.append(value);
    }
    write_plain(*places, offset, page);
  }
  places_ = std::move(places);
  values_ = std::move(live);
  garbage_ = 0;
}

}  // namespace freshet
