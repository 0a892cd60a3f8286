#pragma once

#include <optional>

#include "state/rocks_setup.h"

namespace freshet {

// Changes that left memory before their commit, in a database that goes with this object and that no crash survives.
class Staging {
 public:
  Staging(rocksdb::Options options, std::filesystem::path path);
  Staging(const Staging&) = delete;
  ~Staging();

  void put(std::string_view key, std::optional<std::string_view> value);

  enum class Found { kNothing, kErased, kValue };
  Found get(std::string_view key, std::string& value) const;

  // Goes through the changes in key order. It must not outlive the Staging.
  class Cursor {
   public:
    explicit Cursor(const Staging& staging, std::string_view from = "");
    bool valid() const;
    std::string_view key() const { return iterator_->key().ToStringView(); }
    std::optional<std::string_view> value() const;
    void next() { iterator_->Next(); }

   private:
    std::unique_ptr<rocksdb::Iterator> iterator_;
  };

 private:
  std::filesystem::path path_;
  std::unique_ptr<rocksdb::DB> database_;
  std::string record_;
};

}  // namespace freshet
