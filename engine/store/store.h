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
  // Keys come in strictly ascending byte order, so that a commit of any size can stream to disk.
  // No value erases the key. It waits while the commit is congested.
  virtual void write(std::string_view key, std::optional<std::string_view> value) = 0;
  // Whether the disk is behind with the writes so far.
  virtual bool is_congested() const { return false; }

  // Applies the writes, and everything staged that they do not replace. It may return before they are durable.
  virtual void finish() = 0;
};

// The engine's only way to the disk. One thread owns it; any thread may call `get` and `scan` while the owner stages
// nothing. Failures are thrown as FatalError, those of a commit in flight by the next call that waits for it.
class Store {
 public:
  using Visit = std::function<void(std::string_view key, std::string_view value)>;

  virtual ~Store() = default;

  // Sees what is staged. Of a key in a commit that is still in flight, it may give the old value or the new.
  virtual bool get(std::string_view key, std::string& value) const = 0;
  // The keys with the prefix, ascending. It sees what was staged before the call. `visit` may stage
  // nothing but the erasure of its key.
  virtual void scan(std::string_view prefix, const Visit& visit) const = 0;
  // Holds a change outside memory until the next commit. A crash forgets it. Call `wait` first.
  virtual void stage(std::string_view key, std::optional<std::string_view> value) = 0;
  // Waits for the commit before it. Until the commit is finished or dropped, call only `get` and `scan`.
  virtual std::unique_ptr<Commit> begin_commit() = 0;
  // Returns once every finished commit is durable and visible.
  virtual void wait() = 0;
  // Whether `wait` would have to.
  virtual bool is_committing() const { return false; }
  // Commits made so far removed personal data. Rewrites the files so that none of them holds it, in the background.
  virtual void purge() = 0;
  // True from a call of `purge` until it is complete. A store that is closed before then has promised nothing.
  virtual bool purging() const = 0;
  virtual void wait_for_purge() = 0;
};

}  // namespace freshet
