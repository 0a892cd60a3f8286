#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "tests/support/scratch_dir.h"

namespace freshet::testing {

using Words = std::vector<std::string>;

Words operator+(Words words, const Words& more);

// Tries until the condition holds; false if it still does not after the time.
bool eventually(const std::function<bool()>& condition, std::chrono::seconds patience = std::chrono::seconds(60));

struct Outcome {
  int status = 0;  // 128 plus the signal, if one ended the process.
  std::string out;
  std::string err;
};

// A child process, killed if it outlives this object.
class Process {
 public:
  explicit Process(const Words& command, const std::string& input = "");
  ~Process();

  bool running();
  // Kills the process if it has not ended in time.
  Outcome wait(std::chrono::seconds patience = std::chrono::seconds(120));
  Outcome stop(int signal);
  // So far.
  std::string out() const { return files_.read("out"); }
  std::string err() const { return files_.read("err"); }
  // False if the process ends, or a minute passes, without this text on stderr.
  bool says(const std::string& text);
  int id() const { return id_; }

 private:
  ScratchDir files_;
  int id_ = 0;
  int status_ = -1;
};

Words freshet_command(const Words& arguments);
Outcome run_freshet(const Words& arguments, const std::string& input = "");

}  // namespace freshet::testing
