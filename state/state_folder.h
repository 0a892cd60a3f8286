#pragma once

#include <filesystem>

#include "state/rocks_store.h"

namespace freshet {

// The folder of a state:
//   FRESHET  marks it as ours, and is locked by the one process that writes
//   db/      RocksDB
//   tmp/     staged changes and commits in the making; never needed after a restart
class StateFolder {
 public:
  // Throws FatalError if the folder is not what `access` needs.
  StateFolder(const std::string& path, StateAccess access);
  StateFolder(const StateFolder&) = delete;
  ~StateFolder();

  // Has `fill` make a state elsewhere, and moves it to `path`, which must be new or empty, only once it is whole.
  static void build(const std::filesystem::path& path, const std::function<void(const std::string&)>& fill);

  std::filesystem::path database() const { return root_ / "db"; }
  // Private to this process, and made on first use.
  std::filesystem::path temporary();

 private:
  void create();
  void check_database(StateAccess access) const;
  void lock();

  std::filesystem::path root_;
  std::filesystem::path disposable_;  // Goes with this object.
  int lock_ = -1;
};

}  // namespace freshet
