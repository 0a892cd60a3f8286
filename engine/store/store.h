#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace freshet {

// One atomic change of the store. Dropping it unfinished changes nothing.
class Commit {
 public:
  virtual ~Commit() = default;
  // Keys must come in strictly ascending byte order, so that a commit of any size can stream to disk. A missing value
  // erases the key. The call blocks while the commit is congested.
  virtual void write(std::string_view key, std::optional<std::string_view> value) = 0;
  // Whether the disk is behind with the writes so far.
  virtual bool is_congested() const { return false; }

  // Applies the writes, and all staged changes that they do not replace. It may return before they are durable.
  virtual void finish() = 0;
};

// The engine's only way to the disk. One thread owns it. Any thread may call `get` and `scan` while the owner thread is
// not staging. Failures are thrown as FatalError; if a commit fails in the background, the next call that waits for it
// throws.
class Store {
 public:
  using Visit = std::function<void(std::string_view key, std::string_view value)>;

  virtual ~Store() = default;

  // Sees staged changes. For a key in a commit that is still in flight, it may return either the old or the new value.
  virtual bool get(std::string_view key, std::string& value) const = 0;
  // Visits the keys with the prefix in ascending order, including changes that were staged before the call. The only
  // change that `visit` may stage is the erasure of the key that it was given.
  virtual void scan(std::string_view prefix, const Visit& visit) const = 0;
  // Spills an uncommitted change to disk until the next commit. A crash discards it. Call `wait` first.
  virtual void stage(std::string_view key, std::optional<std::string_view> value) = 0;
  // Waits for the previous commit. Until the new one is finished or dropped, call only `get` and `scan`.
  virtual std::unique_ptr<Commit> begin_commit() = 0;
  // Returns once every finished commit is durable and visible.
  virtual void wait() = 0;
  // Whether `wait` would block.
  virtual bool is_committing() const { return false; }
  // Rewrites the files in the background, so that none of them holds data that earlier commits erased. Call it after
  // personal data was erased.
  virtual void purge() = 0;
  // True from a call of `purge` until the purge is complete. If the store is closed earlier, the data may remain.
  virtual bool purging() const = 0;
  virtual void wait_for_purge() = 0;
};

}  // namespace freshet
