#pragma once

// RocksDB starts threads for the whole process with the first state. A child of `fork` lacks them, but RocksDB would
// still wait for them there: to write a state, and at the process's end.
namespace freshet::python {

// Call it before a state is opened. Throws FatalError if one that is written cannot work in this process.
void before_opening_a_state(bool writes);

// For the child.
void after_fork();

}  // namespace freshet::python
