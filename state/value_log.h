#pragma once

#include <array>
#include <boost/endian/arithmetic.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <filesystem>
#include <memory>
#include <optional>

#include "state/changes.h"
#include "state/spill_file.h"

namespace freshet {

// Staged changes whose keys are a table's tag and a user's or item's number. Values are appended to one file, and
// another says where each is, in a page for every 256 numbers. A read then takes two system calls, several times less
// than a search through RocksDB's files. Values and their places have checksums, since what is read here goes into the
// next commit.
class ValueLog {
 public:
  // Replaced values are collected once they outweigh both the live ones and `least_garbage` bytes. The first
  // `place_bytes` of the places stay in memory, which saves a system call for each read and two for each change.
  ValueLog(std::filesystem::path folder, std::uint64_t least_garbage, std::size_t place_bytes);

  // Other keys would have a page each.
  static bool takes(std::string_view key) { return key.size() >= kShortestKey && key.size() <= kLongestKey; }

  void put(std::string_view key, std::optional<std::string_view> value);
  Found get(std::string_view key, std::string& value) const;
  // It lasts until the next `put` of a value.
  std::unique_ptr<ChangeCursor> changes_from(std::string_view key) const;
  std::uint64_t value_bytes() const { return values_->size(); }

 private:
  class Cursor;

  static constexpr std::size_t kShortestKey = 5, kLongestKey = 7;

  struct Place {
    Found kind = Found::kNothing;
    boost::endian::little_uint48_t offset = 0;
    boost::endian::little_uint32_t size = 0, value_checksum = 0;
    boost::endian::little_uint32_t checksum = 0;  // Of the fields above.

    std::uint32_t expected_checksum() const;
    Place sealed() const;
  };
  using Page = std::array<Place, 256>;

  template <std::size_t kCount>
  std::array<Place, kCount> read_places(std::uint64_t offset) const;
  void read_value(const Place& place, std::string& value) const;
  void collect_garbage();

  const std::filesystem::path folder_;
  const std::uint64_t least_garbage_;
  const std::size_t place_bytes_;
  std::unique_ptr<SpillFile> places_, values_;
  boost::unordered_flat_map<std::uint64_t, std::uint64_t> page_offsets_;
  std::uint64_t garbage_ = 0;
};

}  // namespace freshet
