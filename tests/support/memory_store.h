#pragma once

#include <map>

#include "engine/store/store.h"

namespace freshet::testing {

// A store in memory that holds its callers to the contract in store.h.
class MemoryStore : public Store {
 public:
  bool get(std::string_view key, std::string& value) const override;
  void scan(std::string_view prefix, const Visit& visit) const override;
  void stage(std::string_view key, std::optional<std::string_view> value) override;
  std::unique_ptr<Commit> begin_commit() override;
  void wait() override {}
  void purge() override { ++purges; }
  bool purging() const override { return false; }
  void wait_for_purge() override {}

  // Forgets what was staged, as a crash does.
  void crash() { staged.clear(); }

  using Changes = std::map<std::string, std::optional<std::string>, std::less<>>;
  std::map<std::string, std::string, std::less<>> committed;
  Changes staged;
  std::size_t stagings = 0;
  std::size_t purges = 0;
};

}  // namespace freshet::testing
