#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

namespace freshet {

// What some changes say of a key.
enum class Found : std::uint8_t { kNothing, kErased, kValue };

// Goes through changes in key order. It must not outlive what it came from.
class ChangeCursor {
 public:
  virtual ~ChangeCursor() = default;
  virtual bool valid() const = 0;
  virtual std::string_view key() const = 0;
  // Nothing for an erasure.
  virtual std::optional<std::string_view> value() = 0;
  virtual void next() = 0;
};

// Of two cursors that have no key in common.
class MergedChanges final : public ChangeCursor {
 public:
  MergedChanges(std::unique_ptr<ChangeCursor> one, std::unique_ptr<ChangeCursor> other)
      : first_(std::move(one)), second_(std::move(other)) {
    put_in_order();
  }

  bool valid() const override { return first_->valid(); }
  std::string_view key() const override { return first_->key(); }
  std::optional<std::string_view> value() override { return first_->value(); }
  void next() override {
    first_->next();
    put_in_order();
  }

 private:
  void put_in_order() {
    if (second_->valid() && (!first_->valid() || second_->key() < first_->key())) first_.swap(second_);
  }

  std::unique_ptr<ChangeCursor> first_, second_;
};

}  // namespace freshet
