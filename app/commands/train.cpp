#include <fmt/format.h>

#include "app/commands/jobs.h"
#include "engine/base/errors.h"

namespace freshet {
namespace {

// Shows a progress bar while an epoch runs, and logs a line when it ends.
ReportEpoch epoch_reporter(ProgressLine& progress, double& start, const std::string& stage, std::size_t epochs) {
  return [&progress, &start, stage, epochs](const EpochReport& report) {
    const std::string status = fmt::format("{} {} of {}: loss {:.4f}", stage, report.epoch, epochs, report.loss);
    if (report.users_done < report.users) {
      return progress.show(status, (report.epoch - 1) * report.users + report.users_done, epochs * report.users);
    }
    const double seconds = progress.seconds() - std::exchange(start, progress.seconds());
    progress.clear();
    log_info(fmt::format("{} over {}, {} a second", status, counted(report.samples, "sample"),
                         with_commas(static_cast<std::uint64_t>(static_cast<double>(report.samples) / seconds))));
  };
}

// Returns the numbers of training epochs and of pretraining epochs.
std::pair<std::size_t, std::size_t> epochs_from(const Arguments& arguments) {
  constexpr std::size_t kMostEpochs = 100'000;
  return {arguments.count("--epochs", 0, 1, kMostEpochs), arguments.count("--pretrain", 0, 0, kMostEpochs)};
}

}  // namespace

void train_further(OpenState& state, const Arguments& arguments) {
  const auto [epochs, pretraining] = epochs_from(arguments);
  if (state.engine->stats().cells == 0)
    throw FatalError("the state has no cells to train on. Replay a log into it first");

  double start = state.progress.seconds();  // When the current epoch began.
  state.engine->train_ncf(pretraining, epochs, epoch_reporter(state.progress, start, "Pretraining epoch", pretraining),
                          epoch_reporter(state.progress, start, "Epoch", epochs));
  state.engine->republish_all();
  state.engine->metadata()[kTrainedKey] = "yes";
  state.close();
}

namespace {

ExitStatus train_ncf(const Arguments& arguments) {
  epochs_from(arguments);  // Rejects bad values before the state is opened, which may take long.
  OpenState state(arguments, StateAccess::kWrite, OpenState::kState);
  train_further(state, arguments);
  log_info("The model is stored. The next run publishes every list again.");
  return kDone;
}

const CommandRegistration kTrainCommand({
    "train",
    "Train NCF and the sequence model further on the stored cells",
    "freshet train --state state --epochs 20",
    {state_parameter(),
     {"--epochs", "N", "Passes over all the cells", Parameter::kRequired},
     {"--pretrain", "N", "For NeuMF: first train its GMF and MLP halves apart for this many passes"},
     allow_discard_parameter()},
    train_ncf,
});

}  // namespace
}  // namespace freshet
