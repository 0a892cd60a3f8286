#pragma once

#include <functional>
#include <optional>

#include "app/cli/open_state.h"
#include "python/src/python_host.h"
#include "python/src/turns.h"

namespace freshet::python {

// As on a command line, by the parameters' names.
using Flags = std::map<std::string, std::vector<std::string>>;

Arguments arguments_from(Flags flags);

struct Vectors {
  std::vector<std::string> ids;
  std::vector<float> numbers;
};

// A state that stays open for the commands' work. Any thread may call it. Tables go to the host's call.
class Session {
 public:
  // Without --state, the state is temporary.
  Session(const Flags& flags, bool read_only);

  // If one of these two throws, the state is as it was.
  void replay(PythonHost& host, const Flags& flags);
  void train(const Flags& flags);

  void recommend_many(PythonHost& host, const std::string& requests, const std::string& shared_json);
  void predict(PythonHost& host, const std::string& pairs);
  void dump(PythonHost& host, const std::string& kind);
  Vectors vectors(Axis axis);

  // These give JSON.
  std::string recommend(std::string_view request);
  std::string item(std::string_view id);
  std::string report(std::size_t days);

  void close();
  // For the interpreter's end, which must not wait for a daemon thread.
  void close_if_idle();

 private:
  OpenState& open();
  Arguments with(const Flags& flags) const;
  // The work calls its argument before it first changes anything.
  void change(const std::function<void(const std::function<void()>& begin)>& work);

  Arguments arguments_;
  StateAccess access_;
  Turns turns_;
  std::optional<OpenState> state_;
  // A temporary state is stored only before its next change, since most never see one.
  bool is_stored_ = true;
};

}  // namespace freshet::python
