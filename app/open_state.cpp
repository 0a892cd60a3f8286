#include "app/open_state.h"

namespace freshet {

OpenState::OpenState(const Arguments& arguments, StateAccess access, SettingsFrom from, bool with_kafka)
    : settings(arguments.settings),
      workers(settings.threads),
      store(open_rocks_store(arguments.text("--state"), access, settings.memory_shares(with_kafka).store_bytes)) {
  if (from == kState) {
    SettingValues values = Engine::stored_settings(*store).value_or(SettingValues());
    for (const auto& [name, text] : arguments.setting_values) values[name] = text;
    settings = Settings::from(values);
  }
  // A reader changes nothing on disk, so it may look at the state through any settings.
  const bool allow_discard = access == StateAccess::kRead || arguments.has("--allow-discard");
  engine = std::make_unique<Engine>(settings.engine, *store, workers,
                                    EngineOptions{.memory_bytes = settings.memory_shares(with_kafka).engine_bytes,
                                                  .allow_discard = allow_discard,
                                                  .allow_new_model = from == kState,
                                                  .progress = progress.reporter(),
                                                  .notice = log_info});
  progress.clear();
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
