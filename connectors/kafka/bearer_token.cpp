#include "connectors/kafka/bearer_token.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sodium.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <boost/json/parse.hpp>
#include <csignal>
#include <mutex>
#include <optional>

#include "connectors/common/clock.h"
#include "connectors/common/log.h"
#include "engine/base/errors.h"
#include "engine/base/text.h"

namespace freshet {
namespace {

// For a token that does not say. It decides only when the next is asked for; those of MSK last three times as long.
constexpr Time kAssumedTokenLife = 5 * kMinute;
constexpr std::size_t kMaxTokenBytes = 65'536;
constexpr const char* kTokenCommandSeconds = "30";

// Empty unless the text is a JSON object.
boost::json::object token_object_in(std::string_view text) {
  boost::json::error_code ignored;
  boost::json::value json = boost::json::parse(text, ignored);
  return json.is_object() ? std::move(json.get_object()) : boost::json::object();
}

std::optional<Time> token_seconds_in(const boost::json::object& object, std::string_view key) {
  const boost::json::value* member = object.if_contains(key);
  if (member == nullptr || !member->is_number()) return std::nullopt;
  return static_cast<Time>(std::clamp(member->to_number<double>(), 0.0, 4e9)) * kSecond;
}

// A JWT has its claims between two dots.
std::optional<Time> expiry_of_jwt(std::string_view token) {
  const std::size_t start = token.find('.') + 1, end = token.find('.', start);
  if (start == 0 || end == std::string_view::npos) return std::nullopt;
  std::string claims(token.size(), 0);
  std::size_t size = 0;
  if (sodium_base642bin(reinterpret_cast<unsigned char*>(claims.data()), claims.size(), token.data() + start,
                        end - start, "=", &size, nullptr, sodium_base64_VARIANT_URLSAFE_NO_PADDING) != 0) {
    return std::nullopt;
  }
  return token_seconds_in(token_object_in(claims.substr(0, size)), "exp");
}

std::string read_token_and_close(int descriptor) {
  std::string text(kMaxTokenBytes + 1, 0);
  std::size_t size = 0;
  for (ssize_t count = 0; (count = read(descriptor, &text[size], text.size() - size)) > 0;) size += count;
  close(descriptor);
  return text.substr(0, size);
}

std::string read_token_file(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) throw FatalError(fmt::format("cannot read {}: {}", path, std::generic_category().message(errno)));
  return read_token_and_close(descriptor);
}

// Not popen: the command must inherit neither our sockets nor the blocked signals of librdkafka's threads.
std::string run_token_command(const std::string& command) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw FatalError("no pipe could be made for the command");
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, ends[1], STDOUT_FILENO);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  std::array<const char*, 8> words = {"timeout", "--kill-after=1", kTokenCommandSeconds, "sh", "-c", command.c_str()};
  pid_t child = 0;
  const int error = posix_spawnp(&child, words[0], &files, &attributes, const_cast<char**>(words.data()), environ);
  posix_spawn_file_actions_destroy(&files);
  posix_spawnattr_destroy(&attributes);
  close(ends[1]);
  std::string text = read_token_and_close(ends[0]);
  if (error != 0) throw FatalError("the command could not be started: " + std::generic_category().message(error));
  int ending = 0;
  waitpid(child, &ending, 0);
  constexpr int kStatusOfTimeout = 124;
  if (!WIFEXITED(ending) || WEXITSTATUS(ending) == kStatusOfTimeout)
    throw FatalError(fmt::format("the command was killed, as happens after {} s", kTokenCommandSeconds));
  if (WEXITSTATUS(ending) != 0) throw FatalError(fmt::format("the command ended with status {}", WEXITSTATUS(ending)));
  return text;
}

}  // namespace

BearerToken parse_bearer_token(std::string_view text, Time now) {
  if (text.size() > kMaxTokenBytes) throw FatalError(fmt::format("the token is over {} bytes long", kMaxTokenBytes));
  text = trimmed(without_byte_order_mark(text));
  const boost::json::object answer = token_object_in(text);
  if (const boost::json::value* token = answer.if_contains("access_token"); token != nullptr && token->is_string())
    text = token->get_string();
  const auto is_of_a_token = [](char letter) { return letter > ' ' && letter <= '~' && letter != '"'; };
  if (text.empty() || !std::ranges::all_of(text, is_of_a_token))
    throw FatalError("expected one word, or JSON with an access_token");
  const Time expires =
      expiry_of_jwt(text).value_or(now + token_seconds_in(answer, "expires_in").value_or(kAssumedTokenLife));
  if (expires <= now) throw FatalError("the token has expired");
  return {std::string(text), expires};
}

BearerToken obtain_bearer_token(const TokenSource& source) {
  if (source.command.empty()) return parse_bearer_token(read_token_file(source.file), wall_clock());
  struct Known {
    BearerToken token;
    Time renewal = 0;
  };
  // Never destroyed, since a client that was left behind may still ask while the process ends.
  static auto& mutex = *new std::mutex;
  static auto& by_command = *new std::map<std::string, Known>;
  const std::lock_guard lock(mutex);
  Known& known = by_command[source.command];
  const Time now = wall_clock();
  if (now < known.renewal) return known.token;
  try {
    known.token = parse_bearer_token(run_token_command(source.command), now);
    known.renewal = now + (known.token.expires - now) / 2;
  } catch (const FatalError& error) {
    if (known.token.expires <= wall_clock()) throw;
    log_warning(fmt::format("kafka.token_command gave no new token ({}); the last one still holds", error.what()));
    known.renewal = std::min(wall_clock() + 10 * kSecond, known.token.expires);
  }
  return known.token;
}

}  // namespace freshet
