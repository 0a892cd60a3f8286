#pragma once

#include "engine/store/store.h"

namespace freshet {

enum class StateAccess {
  kCreate,   // Writes; makes the state if there is none.
  kWrite,    // Writes; the state must exist.
  kRead,     // Reads the last checkpoint, also beside a running engine. Staged changes go to a temporary folder.
  kScratch,  // A temporary state that goes with the store; the path is unused.
};

// Throws FatalError if the state is missing, damaged, in use, or of a newer format.
std::unique_ptr<Store> open_rocks_store(const std::string& path, StateAccess access, std::size_t memory_bytes);

}  // namespace freshet
