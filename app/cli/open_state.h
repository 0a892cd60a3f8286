#pragma once

#include "app/cli/command.h"
#include "app/messages/progress.h"
#include "app/settings/input.h"
#include "engine/engine.h"
#include "state/rocks_store.h"

namespace freshet {

// A state folder with an engine on it, as commands need them.
struct OpenState {
  enum SettingsFrom {
    kArguments,  // Those that were not given have their defaults, or are refused as forgotten: for `run` and `replay`.
    kState,      // Those that were not given are as the state remembers them.
  };

  // Takes the folder from --state, and leave to drop stored events from --allow-discard.
  OpenState(const Arguments& arguments, StateAccess access, SettingsFrom from, Input input = Input::kNone);

  // Stores everything and waits until it is durable, and until erased users are gone from the files.
  // Call it after the pipeline's last checkpoint, or in place of one where nothing was published.
  void close();
  // After an exception from the engine: puts one on the last checkpoint in its place. Takes what the constructor took.
  void roll_back(const Arguments& arguments, StateAccess access, SettingsFrom from, Input input);

  ProgressLine progress;
  Settings settings;
  Workers workers;
  std::unique_ptr<Store> store;
  std::unique_ptr<Engine> engine;

 private:
  void open_engine(const Arguments& arguments, StateAccess access, SettingsFrom from, Input input);
};

inline Parameter state_parameter() {
  return {"--state", "DIR", "The folder that holds the state", Parameter::kRequired};
}

inline Parameter allow_discard_parameter() {
  return {"--allow-discard", "", "Confirm the loss of stored events, a model, all experiments or most of the catalogue",
          Parameter::kSwitch};
}

}  // namespace freshet
