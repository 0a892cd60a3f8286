#pragma once

#include "engine/store/store.h"

namespace rocksdb {
class Env;
}

namespace freshet {

// Holds the format version. It sorts last, and `scan` leaves it out.
inline constexpr std::string_view kStoreFormatKey = "~format";

enum class StateAccess {
  kCreate,   // Writes; makes the state if there is none.
  kWrite,    // Writes; the state must exist.
  kRead,     // Reads the last checkpoint, also beside a running engine. Staged changes go to a temporary folder.
  kScratch,  // A temporary state that goes with the store; the path is unused.
};

// Throws FatalError if the state is missing, damaged, in use, or of a newer format.
// `env` is for tests that put faults into the file system.
std::unique_ptr<Store> open_rocks_store(const std::string& path, StateAccess access, std::size_t memory_bytes,
                                        rocksdb::Env* env = nullptr);

// Takes a store of `open_rocks_store` back to its last commit, as opening it again would. A temporary state has no
// other way back. No engine may be using it.
void discard_staged_changes(Store& store);

}  // namespace freshet
