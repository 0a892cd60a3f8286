#include "state/state_folder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "engine/base/errors.h"

namespace freshet {
namespace {

namespace fs = std::filesystem;

constexpr const char* kStateMarker = "FRESHET";

[[noreturn]] void throw_folder_error(const fs::path& path) {
  throw fs::filesystem_error("", path, std::error_code(errno, std::generic_category()));
}

fs::path make_disposable_folder() {
  std::string pattern = fs::temp_directory_path() / "freshet-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw_folder_error(pattern);
  return pattern;
}

void make_private_folder(const fs::path& path) {
  if (mkdir(path.c_str(), S_IRWXU) != 0 && errno != EEXIST) throw_folder_error(path);
}

void sync_folder(const fs::path& path) {
  const int folder = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return;  // A parent that we may enter but not read.
  fsync(folder);
  close(folder);
}

template <class Test>
bool any_entry(const fs::path& folder, Test test) {
  return fs::exists(folder) && std::any_of(fs::directory_iterator(folder), fs::directory_iterator(),
                                           [&](const fs::directory_entry& entry) { return test(entry.path()); });
}

}  // namespace

StateFolder::StateFolder(const std::string& path, StateAccess access) : root_(path) {
  try {
    if (access == StateAccess::kScratch) {
      root_ = disposable_ = make_disposable_folder();
      return;
    }
    if (access == StateAccess::kCreate) create();
    check_database(access);
    if (access == StateAccess::kRead) return;
    lock();
    disposable_ = root_ / "tmp";
    fs::remove_all(disposable_);
  } catch (const fs::filesystem_error& error) {
    throw FatalError(fmt::format("cannot use {} for a state: {}. Check the path, its owner and the free space",
                                 error.path1().empty() ? path : error.path1().string(), error.code().message()));
  }
}

StateFolder::~StateFolder() {
  std::error_code ignored;
  if (!disposable_.empty()) fs::remove_all(disposable_, ignored);
  if (lock_ >= 0) close(lock_);
}

// Within the folder and not beside it, since the folder may be a volume of its own.
void StateFolder::build(const fs::path& path, const std::function<void(const std::string&)>& fill) {
  const fs::path unfinished = path / "freshet-unfinished";
  try {
    if (any_entry(path,
                  [&](const fs::path& entry) { return entry.filename() != "lost+found" && entry != unfinished; })) {
      throw FatalError(fmt::format("{} is not empty, and nothing is overwritten. Move it away, or name a new folder",
                                   path.string()));
    }
    fs::remove_all(unfinished);
    fill(unfinished);
    chmod(path.c_str(), S_IRWXU);
    for (const char* part : {"db", kStateMarker}) {
      fs::rename(unfinished / part, path / part);
      sync_folder(path);
    }
    fs::remove_all(unfinished);
    sync_folder(path / "..");
  } catch (const fs::filesystem_error& error) {
    throw FatalError(fmt::format("cannot write to {}: {}. Check the path, its owner and the free space", path.string(),
                                 error.code().message()));
  }
}

fs::path StateFolder::temporary() {
  try {
    if (disposable_.empty()) disposable_ = make_disposable_folder();
    make_private_folder(disposable_);
  } catch (const fs::filesystem_error& error) {
    throw FatalError(fmt::format("cannot make the temporary folder {}: {}. Check its owner and the free space",
                                 error.path1().string(), error.code().message()));
  }
  return disposable_;
}

// The marker comes first, so that whatever a crash leaves is either empty or known to be ours.
void StateFolder::create() {
  if (!fs::exists(root_ / kStateMarker)) {
    fs::create_directories(root_);
    // A freshly formatted volume has a lost+found.
    if (any_entry(root_, [](const fs::path& entry) { return entry.filename() != "lost+found"; })) {
      throw FatalError(fmt::format(
          "{} holds other files and is not a Freshet state. Give --state a new or empty folder", root_.string()));
    }
    chmod(root_.c_str(), S_IRWXU);  // A mounted volume may refuse; the folders within are private anyway.
    if (!std::ofstream(root_ / kStateMarker)) throw_folder_error(root_);
    sync_folder(root_);
    sync_folder(root_ / "..");
  }
  make_private_folder(database());
  sync_folder(root_);
}

void StateFolder::check_database(StateAccess access) const {
  const bool marked = fs::exists(root_ / kStateMarker);
  if (marked && fs::exists(database() / "CURRENT")) return;
  const auto holds_data = [](const fs::path& file) { return file.extension() == ".sst" || file.extension() == ".log"; };
  if (marked && any_entry(database(), holds_data)) {
    throw FatalError(
        fmt::format("the state in {} is damaged: db/CURRENT is missing. Restore it from a backup", root_.string()));
  }
  if (access != StateAccess::kCreate) {
    throw FatalError(fmt::format(
        "there is no state in {}. Check the path, or make one with `freshet replay` or `freshet run`", root_.string()));
  }
}

void StateFolder::lock() {
  const int marker = open((root_ / kStateMarker).c_str(), O_RDWR | O_CLOEXEC);
  if (marker < 0) throw_folder_error(root_);
  if (flock(marker, LOCK_EX | LOCK_NB) != 0) {
    const int cause = errno;
    close(marker);
    errno = cause;
    if (cause != EWOULDBLOCK) throw_folder_error(root_);
    throw FatalError(fmt::format(
        "the state in {} is in use by another process. Stop that one first; dump, query and backup work beside it",
        root_.string()));
  }
  lock_ = marker;
}

}  // namespace freshet
