#include <fmt/format.h>

#include "app/cli/open_state.h"
#include "connectors/files/line_reader.h"
#include "connectors/formats/json_text.h"
#include "connectors/formats/limits.h"
#include "connectors/formats/list_json.h"
#include "connectors/formats/request_json.h"
#include "engine/base/errors.h"
#include "engine/base/text.h"

namespace freshet {
namespace {

struct AskedLine {
  KeptLine line;
  std::string answer, error;
};

bool read_requests(LineReader& lines, std::vector<AskedLine>& chunk) {
  constexpr std::size_t kMostLines = 1024, kMostBytes = 4 * kMiB;
  chunk.clear();
  std::size_t bytes = 0;
  for (Line line; chunk.size() < kMostLines && bytes < kMostBytes && lines.next(line);) {
    if (!line.cut && trimmed(line.text).empty()) continue;
    bytes += line.text.size();
    chunk.push_back({KeptLine(line)});
    if (line.cut) lines.skip_rest(line);
  }
  return !chunk.empty();
}

void answer_line(const Reader& reader, AskedLine& asked) {
  try {
    if (asked.line.cut) throw RequestError(fmt::format("the request is longer than {} bytes", kMaxRecordBytes));
    const Requests requests = parse_requests(asked.line.text);
    asked.answer = encode_answers(reader.recommend_page(requests.all), requests.is_page);
  } catch (const RequestError& error) {
    asked.error = error.what();
    asked.answer = json_of_field("error", asked.error);
  }
}

ExitStatus recommend_in_batch(const Arguments& arguments) {
  LineReader lines{InputFile(arguments.text("REQUESTS"))};
  OpenState state(arguments, StateAccess::kRead, OpenState::kState);
  const Reader reader = state.engine->reader();
  for (const std::string& warning : reader.rule_warnings()) log_warning(warning);

  std::uint64_t count = 0, bad = 0;
  std::string first_error;
  for (std::vector<AskedLine> chunk; read_requests(lines, chunk);) {
    state.workers.for_each(chunk.size(), 4, [&](std::size_t at, std::size_t) { answer_line(reader, chunk[at]); });
    for (const AskedLine& asked : chunk) {
      fmt::print("{}\n", asked.answer);
      if (!asked.error.empty() && bad++ == 0) first_error = fmt::format("line {}: {}", asked.line.number, asked.error);
    }
    state.progress.show("requests", count += chunk.size(), 0);
  }
  state.progress.clear();
  log_info(fmt::format("Answered {} in {:.1f} s.", counted(count - bad, "request"), state.progress.seconds()));
  if (bad == 0) return kDone;
  log_warning(
      fmt::format("{} got an error in place of a list. The first is on {}", counted(bad, "request"), first_error));
  return kRowsRejected;
}

const CommandRegistration kRecommendCommand({
    "recommend",
    "Answer a file of requests, one answer a line, in order",
    R"(echo '{"user":"ann","scenario":"again"}' | freshet recommend - --state state)",
    {{"REQUESTS", "", "A JSON request, or an array of them for a page, on each line; - for stdin",
      Parameter::kRequired},
     state_parameter()},
    recommend_in_batch,
});

}  // namespace
}  // namespace freshet
