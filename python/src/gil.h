#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

// Unless a comment says otherwise, everything in this folder runs without the GIL, and takes it to call Python. Nothing
// waits for a lock while it has the GIL.
namespace freshet::python {

namespace nb = nanobind;

// Before 3.14, an interpreter that is ending unwinds a daemon thread that asks for the GIL, which aborts C++. Such a
// thread sleeps here instead, as it does in later versions. nanobind's own guards do not do that.
template <class Take>
auto take_gil_or_sleep(const Take& take) {
  try {
    return take();
  } catch (...) {
    while (true) pause();
  }
}

class WithGil {
 public:
  WithGil() = default;
  WithGil(const WithGil&) = delete;
  ~WithGil() { PyGILState_Release(state_); }

 private:
  PyGILState_STATE state_ = take_gil_or_sleep(PyGILState_Ensure);
};

class WithoutGil {
 public:
  WithoutGil() = default;
  WithoutGil(const WithoutGil&) = delete;
  ~WithoutGil() {
    take_gil_or_sleep([this] { PyEval_RestoreThread(state_); });
  }

 private:
  PyThreadState* state_ = PyEval_SaveThread();
};

}  // namespace freshet::python
