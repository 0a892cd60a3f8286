#include "tests/support/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

namespace freshet::testing {

Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

bool eventually(const std::function<bool()>& condition, std::chrono::seconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return true;
}

Process::Process(const Words& command, const std::string& input) {
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, files_.write("in", input).c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&streams, STDOUT_FILENO, files_.write("out", "").c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&streams, STDERR_FILENO, files_.write("err", "").c_str(), O_WRONLY, 0);
  std::vector<char*> arguments(command.size() + 1);
  for (std::size_t at = 0; at < command.size(); ++at) arguments[at] = const_cast<char*>(command[at].c_str());
  const int error = posix_spawnp(&id_, arguments[0], &streams, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&streams);
  if (error != 0) throw std::system_error(error, std::generic_category(), command[0]);
}

Process::~Process() { stop(SIGKILL); }

bool Process::running() {
  int ending = 0;
  if (status_ < 0 && waitpid(id_, &ending, WNOHANG) == id_) {
    status_ = WIFEXITED(ending) ? WEXITSTATUS(ending) : 128 + WTERMSIG(ending);
  }
  return status_ < 0;
}

Outcome Process::wait(std::chrono::seconds patience) {
  while (!eventually([this] { return !running(); }, patience)) kill(id_, SIGKILL);
  return {status_, out(), err()};
}

Outcome Process::stop(int signal) {
  if (running()) kill(id_, signal);
  return wait();
}

bool Process::says(const std::string& text) {
  const auto said = [&] { return err().find(text) != std::string::npos; };
  eventually([&] { return said() || !running(); });
  return said();
}

Words freshet_command(const Words& arguments) { return Words{FRESHET_BINARY} + arguments; }

Outcome run_freshet(const Words& arguments, const std::string& input) {
  return Process(freshet_command(arguments), input).wait();
}

}  // namespace freshet::testing
