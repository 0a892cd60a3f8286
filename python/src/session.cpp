#include "python/src/session.h"

#include <fmt/format.h>

#include "app/cli/kind_flag.h"
#include "app/commands/jobs.h"
#include "app/report/earnings.h"
#include "connectors/files/line_reader.h"
#include "connectors/formats/list_json.h"
#include "connectors/formats/request_json.h"
#include "engine/base/errors.h"
#include "python/src/result_rows.h"

namespace freshet::python {
namespace {

// One object both learns and answers, so it takes up a state's settings as the commands that answer do.
void add_stored_settings(Arguments& arguments) {
  std::unique_ptr<Store> store;
  try {
    store =
        open_rocks_store(arguments.text("--state"), StateAccess::kRead, arguments.settings.memory_shares().store_bytes);
  } catch (const FatalError&) {
    return;  // There is no state yet, or opening it to write will say what is wrong.
  }
  const SettingValues defaults = EngineSettings().values();
  for (const auto& [name, text] : Engine::stored_settings(*store).value_or(SettingValues())) {
    const auto standard = defaults.find(name);
    if (standard == defaults.end() || standard->second != text) arguments.setting_values.emplace(name, text);
  }
  arguments.settings = Settings::from(arguments.setting_values);
}

}  // namespace

Arguments arguments_from(Flags flags) {
  Arguments arguments{.given = std::move(flags)};
  arguments.setting_values = gather_settings(arguments.text("--config"), arguments.all("--set"));
  arguments.settings = Settings::from(arguments.setting_values);
  return arguments;
}

Session::Session(const Flags& flags, bool read_only)
    : arguments_(arguments_from(flags)),
      access_(read_only                   ? StateAccess::kRead
              : arguments_.has("--state") ? StateAccess::kCreate
                                          : StateAccess::kScratch) {
  if (access_ == StateAccess::kCreate) add_stored_settings(arguments_);
  state_.emplace(arguments_, access_, read_only ? OpenState::kState : OpenState::kArguments, Input::kFiles);
}

OpenState& Session::open() {
  if (!state_) throw UsageError("the engine is closed");
  return *state_;
}

Arguments Session::with(const Flags& flags) const {
  Arguments arguments = arguments_;
  arguments.given.erase("--allow-discard");  // It was given for the settings, and not for all that follows.
  arguments.given.insert(flags.begin(), flags.end());
  return arguments;
}

void Session::change(const std::function<void(const std::function<void()>& begin)>& work) {
  Turns::Owning turn(turns_);
  OpenState& state = open();
  if (access_ == StateAccess::kRead) throw UsageError("the engine was opened with read_only=True");
  bool has_begun = false;
  try {
    std::optional<HeedingSignals> heeding;
    work([&] {
      turn.shut_out_questions();
      has_begun = true;
      if (!is_stored_) state.close();
      is_stored_ = true;
      heeding.emplace();
    });
  } catch (...) {
    if (!has_begun) throw;
    try {
      // Where storing is what failed, there is nothing to go back to.
      if (!is_stored_) throw;
      state.roll_back(arguments_, access_, OpenState::kArguments, Input::kFiles);
    } catch (...) {
      state_.reset();
      throw;
    }
    throw;
  }
  is_stored_ = access_ != StateAccess::kScratch;
}

void Session::replay(PythonHost& host, const Flags& flags) {
  change([&](const std::function<void()>& begin) {
    replay_into(state_, with(flags), [&] {
      host.finish_reading();
      begin();
    });
  });
}

void Session::train(const Flags& flags) {
  change([&](const std::function<void()>& begin) {
    begin();
    train_further(open(), with(flags));
  });
}

void Session::recommend_many(PythonHost& host, const std::string& requests, const std::string& shared_json) {
  constexpr std::size_t kRequestsAtOnce = 256;
  const Turns::Owning turn(turns_);
  OpenState& state = open();
  const Request shared = parse_request(shared_json);
  LineReader lines{InputFile(requests)};
  ResultRows rows(host);
  std::vector<Request> chunk;
  std::int64_t done = 0;
  const auto answer_chunk = [&] {
    std::vector<Answer> answers(chunk.size());
    std::vector<std::string> errors(chunk.size());
    {
      const HeedingSignals heeding;
      const Reader reader = state.engine->reader();
      state.workers.for_each(chunk.size(), 4, [&](std::size_t at, std::size_t) {
        try {
          answers[at] = reader.recommend(chunk[at]);
        } catch (const RequestError& error) {
          errors[at] = error.what();
        }
      });
    }
    for (std::size_t at = 0; at < chunk.size(); ++at, ++done) {
      if (!errors[at].empty()) throw UsageError(fmt::format("request {}: {}", done, errors[at]));
      std::int64_t rank = 0;
      for (const ListEntry& entry : answers[at].list.entries) {
        rows.add(Integer(done), Integer(++rank), entry.id, Real(entry.score),
                 kReasonNames[static_cast<std::size_t>(entry.reason)]);
      }
    }
    chunk.clear();
    host.progress("requests", done, 0);
  };
  for (Line line; lines.next(line);) {
    if (line.text.empty()) continue;
    try {
      if (line.cut) throw RequestError("it is over 1 MiB long");
      chunk.push_back(parse_request(line.text, shared));
    } catch (const RequestError& error) {
      throw UsageError(fmt::format("request {}: {}", done + std::ssize(chunk), error.what()));
    }
    if (chunk.size() == kRequestsAtOnce) answer_chunk();
  }
  answer_chunk();
  rows.flush();
}

void Session::predict(PythonHost& host, const std::string& pairs) {
  const Turns::Owning turn(turns_);
  OpenState& state = open();
  PairReader reader(pairs, arguments_.settings.input);
  ResultRows rows(host);
  predict_pairs(state, reader, [&rows](const UserItem& pair, const Prediction& prediction) {
    rows.add(pair.user, pair.item, prediction.rating, Real(prediction.score));
  });
  host.finish_reading();
  rows.flush();
}

void Session::dump(PythonHost& host, const std::string& kind) {
  const std::optional<ListKey> key = kind_flag(kind, {"item_embeddings", "user_embeddings"});
  if (!key) throw UsageError("embeddings are no lists; call vectors() for them");
  const Turns::Owning turn(turns_);
  ResultRows rows(host);
  std::uint64_t count = 0;
  dump_lists(open(), *key, [&](const List& list) {
    if (list.unavailable) rows.add(list.id, Integer(), std::string_view(), Real());
    std::int64_t rank = 0;
    for (const ListEntry& entry : list.entries) rows.add(list.id, Integer(++rank), entry.id, Real(entry.score));
    host.progress("lists", ++count, 0);
  });
  rows.flush();
}

Vectors Session::vectors(Axis axis) {
  const Turns::Asking turn(turns_);
  Vectors found;
  open().engine->reader().for_each_vector(axis, [&found](const std::string& id, std::span<const float> vector) {
    found.ids.push_back(id);
    found.numbers.insert(found.numbers.end(), vector.begin(), vector.end());
  });
  return found;
}

std::string Session::recommend(std::string_view request) {
  const Turns::Asking turn(turns_);
  const HeedingSignals heeding;
  const Requests requests = parse_requests(request);
  return encode_answers(open().engine->reader().recommend_page(requests.all), requests.is_page);
}

std::string Session::item(std::string_view id) {
  const Turns::Asking turn(turns_);
  const std::optional<ItemInfo> found = open().engine->reader().item(id);
  return found ? encode_item(id, *found) : "null";
}

std::string Session::report(std::size_t days) {
  const Turns::Asking turn(turns_);
  return earnings_as_json(earnings_of(open().engine->reader(), days));
}

void Session::close() {
  if (turns_.is_forked()) return;
  Turns::Owning turn(turns_);
  turn.shut_out_questions();
  state_.reset();
}

void Session::close_if_idle() {
  if (!turns_.is_forked() && !turns_.is_owned()) close();
}

}  // namespace freshet::python
