#include "app/cli/open_state.h"

#include "app/settings/remembered_settings.h"

namespace freshet {
namespace {

MemoryShares shares_for(const Settings& settings, Input input) {
  return settings.memory_shares(/*with_kafka=*/input != Input::kNone && input != Input::kFiles,
                                /*with_sorting=*/input != Input::kNone && input != Input::kTopics);
}

}  // namespace

OpenState::OpenState(const Arguments& arguments, StateAccess access, SettingsFrom from, Input input)
    : settings(arguments.settings),
      workers(settings.threads_or_auto()),
      store(open_rocks_store(arguments.text("--state"), access, shares_for(settings, input).store_bytes)) {
  if (from == kState) {
    SettingValues values = Engine::stored_settings(*store).value_or(SettingValues());
    for (const auto& [name, text] : arguments.setting_values) values[name] = text;
    settings = Settings::from(values);
  } else {
    refuse_forgotten_settings(*store, arguments.setting_values, input);
    // An instance of a cluster gets its experiments from the cluster, so it need not be given them.
    if (!arguments.has("--allow-discard") && settings.cluster.shards == 0)
      refuse_forgotten_experiments(*store, arguments.setting_values);
  }
  open_engine(arguments, access, from, input);
}

void OpenState::open_engine(const Arguments& arguments, StateAccess access, SettingsFrom from, Input input) {
  // Read-only access changes nothing on disk, so any settings are safe.
  const bool allow_discard = access == StateAccess::kRead || arguments.has("--allow-discard");
  engine = std::make_unique<Engine>(input == Input::kTopics ? settings_to_open(*store, settings) : settings.engine,
                                    *store, workers,
                                    EngineOptions{.memory_bytes = shares_for(settings, input).engine_bytes,
                                                  .allow_discard = allow_discard,
                                                  .progress = progress.reporter(),
                                                  .notice = log_info});
  progress.clear();
  if (from == kState) {
    remember_more_settings(arguments.setting_values, engine->metadata());
  } else {
    remember_settings(arguments.setting_values, input, engine->metadata());
  }
}

void OpenState::roll_back(const Arguments& arguments, StateAccess access, SettingsFrom from, Input input) {
  engine.reset();
  discard_staged_changes(*store);
  open_engine(arguments, access, from, input);
}

void OpenState::close() {
  engine->checkpoint();
  store->wait();
  const std::optional<std::uint64_t> erasures = engine->unpurged_erasures();
  if (!erasures) return;
  store->purge();
  store->wait_for_purge();
  engine->erasures_purged(*erasures);
  engine->checkpoint();
  store->wait();
}

}  // namespace freshet
