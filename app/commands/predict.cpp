#include <fmt/format.h>

#include "app/commands/jobs.h"
#include "connectors/formats/list_json.h"

namespace freshet {

void predict_pairs(OpenState& state, PairReader& reader,
                   const std::function<void(const UserItem&, const Prediction&)>& visit) {
  // Large chunks let more pairs share their similarities.
  const std::size_t chunk = state.settings.memory_bytes / 8192;
  std::uint64_t count = 0;
  for (std::vector<UserItem> pairs; reader.read(pairs, chunk);) {
    const std::vector<Prediction> predictions = state.engine->reader().predict(pairs, false, &state.workers);
    for (std::size_t at = 0; at < pairs.size(); ++at) visit(pairs[at], predictions[at]);
    state.progress.show("pairs", count += pairs.size(), 0);
  }
  state.progress.clear();
}

namespace {

ExitStatus predict(const Arguments& arguments) {
  PairReader reader(arguments.text("PAIRS"), arguments.settings.input);
  OpenState state(arguments, StateAccess::kRead, OpenState::kState);
  std::uint64_t count = 0;
  predict_pairs(state, reader, [&count](const UserItem& pair, const Prediction& prediction) {
    fmt::print("{}\n", encode_prediction(pair, prediction, false));
    ++count;
  });
  log_info(fmt::format("Predicted {} in {:.1f} s.", counted(count, "pair"), state.progress.seconds()));
  return reader.rejected() > 0 ? kRowsRejected : kDone;
}

const CommandRegistration kPredict({
    "predict",
    "Predict the rating and the NCF score for each user,item row of a file",
    "freshet predict pairs.csv --state state",
    {{"PAIRS", "", "Rows of user,item, with or without a header; - for stdin", Parameter::kRequired},
     state_parameter()},
    predict,
});

}  // namespace
}  // namespace freshet
