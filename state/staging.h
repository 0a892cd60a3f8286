#pragma once

#include "state/rocks_setup.h"
#include "state/value_log.h"

namespace freshet {

// Changes that left memory before their commit, in files that go with this object and that no crash survives. A value
// log has those that it takes, and a database the rest.
class Staging {
 public:
  Staging(const RocksSetup& setup, const std::filesystem::path& folder);
  Staging(const Staging&) = delete;
  ~Staging();

  void put(std::string_view key, std::optional<std::string_view> value);
  Found get(std::string_view key, std::string& value) const;
  // It lasts until the next `put` of a value.
  std::unique_ptr<ChangeCursor> changes_from(std::string_view key) const;

 private:
  ValueLog log_;
  std::filesystem::path path_;
  std::unique_ptr<rocksdb::DB> database_;
  std::string record_;
};

}  // namespace freshet
