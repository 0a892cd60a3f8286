#pragma once

#include "engine/cells/history.h"
#include "engine/store/cached_table.h"

namespace freshet {

struct User {
  std::string name;
  Time expiry_check = kNever;  // The time under which the expiry schedule has this user.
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
  Time erased_until = kNever;  // Older events are blocked.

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

// The users who have a live cell with one item. Changes are appended, so that a popular item costs no more to change.
class Column {
 public:
  void add(UserId user);
  void remove(UserId user);
  void prefetch_end() const { prefetch_line(added_.data() + added_.size()); }
  // In no particular order. The result may lie in `scratch`.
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
