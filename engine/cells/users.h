#pragma once

#include "engine/cells/history.h"
#include "engine/store/cached_table.h"

namespace freshet {

struct User {
  std::string name;
  Time expiry_check = kNever;  // The time of this user's entry in the expiry queue.
  History history;

  void write(ByteWriter& out) const {
    out.put_all(name);
    out.put(expiry_check);
    history.write(out);
  }
  void read(ByteReader& in) {
    in.get_all(name);
    in.get(expiry_check);
    history.read(in);
  }
  bool empty() const { return name.empty(); }
  std::size_t heap_size() const { return heap_bytes(name) + history.heap_size(); }
};

struct DirectoryEntry {
  UserId user = kNoId;
  Time erased_until = kNever;  // Events before this time are ignored, because the user was erased.

  void write(ByteWriter& out) const {
    out.put(user);
    out.put(erased_until);
  }
  void read(ByteReader& in) {
    in.get(user);
    in.get(erased_until);
  }
  bool empty() const { return user == kNoId && erased_until == kNever; }
  std::size_t heap_size() const { return 0; }
};

// An unordered set of ids for one item, such as the users who have a live cell with it: a column of the user-item
// matrix. Additions and removals are appended, so that changing a popular item costs no more than changing any other.
class Column {
 public:
  void add(UserId user);
  void remove(UserId user);
  void prefetch_end() const { prefetch_line(added_.data() + added_.size()); }
  // The users are in no particular order. The result may point into `scratch`.
  std::span<const UserId> users(std::vector<UserId>& scratch) const;

  void write(ByteWriter& out) const {
    out.put_all(added_);
    out.put_all(removed_);
  }
  void read(ByteReader& in) {
    in.get_all(added_);
    in.get_all(removed_);
  }
  bool empty() const { return added_.empty(); }
  std::size_t heap_size() const { return heap_bytes(added_) + heap_bytes(removed_); }

 private:
  std::vector<UserId> added_, removed_;
};

}  // namespace freshet
