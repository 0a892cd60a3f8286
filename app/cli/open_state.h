#pragma once

#include "app/cli/command.h"
#include "app/messages/progress.h"
#include "app/settings/input.h"
#include "engine/engine.h"
#include "state/rocks_store.h"

namespace freshet {

// Opens a state folder and an engine on it, for a command.
struct OpenState {
  enum SettingsFrom {
    // For `run` and `replay`: a setting that was not given has its default, or is refused if the state was made with
    // another value.
    kArguments,
    kState,  // A setting that was not given keeps the value stored in the state.
  };

  // Takes the folder from --state, and the permission to drop stored events from --allow-discard.
  OpenState(const Arguments& arguments, StateAccess access, SettingsFrom from, Input input = Input::kNone);

  // Takes a checkpoint, and waits until it is durable and erased users are gone from the files. Call it after the
  // pipeline's last checkpoint, or instead of that checkpoint if nothing was published.
  void close();
  // Replaces an engine that has thrown with one opened at the last checkpoint. Pass the constructor's arguments again.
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
