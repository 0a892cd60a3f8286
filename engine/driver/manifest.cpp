#include "engine/driver/manifest.h"

#include <fmt/format.h>

#include "engine/migrations/migrations.h"

namespace freshet {
namespace {

// Raise it whenever a table with an upper-case tag changes its layout or its meaning.
constexpr int kDerivedLayout = 6;

SettingValues values_starting_with(const SettingValues& values, std::initializer_list<std::string_view> prefixes) {
  SettingValues chosen;
  for (const auto& [name, text] : values) {
    if (std::ranges::any_of(prefixes, [&name = name](std::string_view prefix) { return name.starts_with(prefix); }))
      chosen[name] = text;
  }
  return chosen;
}

SettingValues shape_of(const EngineSettings& settings) {
  SettingValues shape =
      values_starting_with(settings.values(), {"weights.", "window", "items.", "neighbors.", "trending.", "ratings."});
  shape["the layout of the statistics"] = std::to_string(kDerivedLayout);
  shape["user neighbours"] = reads_user_neighbors(settings) ? "on" : "off";
  shape["chosen-after counts"] = keeps_recommendation_models(settings) ? "on" : "off";
  return shape;
}

std::string describe_changes(SettingValues before, SettingValues after) {
  for (const auto& setting : before) after.try_emplace(setting.first, "unset");
  std::vector<std::string> changes;
  for (const auto& [name, text] : after) {
    const std::string& old = before.try_emplace(name, "unset").first->second;
    if (old != text) changes.push_back(fmt::format("{} from {} to {}", name, old, text));
  }
  return fmt::format("{}", fmt::join(changes, ", "));
}

// Returns the names of the settings through which `wide` keeps events that `narrow` does not.
std::vector<std::string> keeps_more(const EngineSettings& wide, const EngineSettings& narrow) {
  std::vector<std::string> names;
  if (narrow.window != 0 && (wide.window == 0 || wide.window > narrow.window)) names.emplace_back("window");
  for (const auto& [type, weight] : wide.types.weights()) {
    if (weight > 0 && narrow.types.weight(type) == 0) names.push_back("weights." + type);
  }
  return names;
}

}  // namespace

void put_settings(ByteWriter& out, const SettingValues& values) {
  for (const auto& [name, text] : values) {
    out.put_all(name);
    out.put_all(text);
  }
}

void get_setting(ByteReader& in, SettingValues& values) {
  std::string name;
  in.get_all(name);
  in.get_all(values[name]);
}

std::optional<Manifest> Manifest::read(const Store& store) {
  std::string bytes;
  if (!store.get(std::string(1, static_cast<char>(TableTag::kManifest)), bytes)) return std::nullopt;
  ByteReader in(bytes);
  Manifest manifest;
  in.get(manifest.seq);
  in.get(manifest.purged_erasures);
  for (SettingValues* values : {&manifest.settings, &manifest.metadata, &manifest.shape}) {
    for (auto left = in.get<std::uint32_t>(); left > 0; --left) get_setting(in, *values);
  }
  manifest.format = in.done() ? kUnnumberedFormat : in.get<std::uint32_t>();
  migrate_settings(manifest.settings, manifest.format);
  return manifest;
}

void Manifest::write(ByteWriter& out) const {
  out.put(seq);
  out.put(purged_erasures);
  for (const SettingValues* values : {&settings, &metadata, &shape}) {
    out.put(static_cast<std::uint32_t>(values->size()));
    put_settings(out, *values);
  }
  out.put(format);
}

void change_scenarios(const EngineSettings& changed, Manifest& manifest) {
  const Scenarios checked(changed);
  if (const SettingValues shape = shape_of(changed); shape != manifest.shape) {
    throw UsageError(fmt::format("these scenarios need a change of {}, which takes a restart",
                                 describe_changes(manifest.shape, shape)));
  }
  manifest.settings = changed.values();
}

OpeningPlan plan_opening(const EngineSettings& settings, const Store& store, const EngineOptions& options) {
  const std::optional<Manifest> stored = Manifest::read(store);
  OpeningPlan plan{stored.value_or(Manifest())};
  plan.manifest.settings = settings.values();
  plan.manifest.shape = shape_of(settings);
  plan.stored_format = std::exchange(plan.manifest.format, Manifest::kFormat);
  if (!stored) return plan;

  const EngineSettings before = EngineSettings::from(stored->settings);
  plan.stored_scenarios = before.scenarios;
  const auto notice = [&](const std::string& message) {
    if (options.notice) options.notice(message);
  };
  const auto describe = [&](const std::vector<std::string>& names) {
    SettingValues old_values, new_values;
    for (const std::string& name : names) {
      if (stored->settings.contains(name)) old_values[name] = stored->settings.at(name);
      if (plan.manifest.settings.contains(name)) new_values[name] = plan.manifest.settings.at(name);
    }
    return describe_changes(old_values, new_values);
  };
  if (const auto names = keeps_more(before, settings); !names.empty() && stored->seq > 0 && !options.allow_discard) {
    throw UsageError(
        fmt::format("changing {} would discard stored events for good. Keep the old value, or confirm with "
                    "--allow-discard on `run` or `replay`",
                    describe(names)));
  }
  if (const auto names = keeps_more(settings, before); !names.empty()) {
    notice(
        fmt::format("changing {} needs events that were not kept, so it applies to new events only. `run --rewind "
                    "TIME` reads the topic again",
                    describe(names)));
  }
  plan.rebuild = plan.manifest.shape != stored->shape;
  if (plan.stored_format != Manifest::kFormat) {
    notice(fmt::format("migrating a state of format {}: rebuilding the statistics from the stored cells",
                       plan.stored_format));
  } else if (plan.rebuild) {
    notice("rebuilding the statistics from the stored cells, for a change of " +
           describe_changes(stored->shape, plan.manifest.shape));
  }
  const auto of_lists = [](const SettingValues& values) {
    return values_starting_with(values, {"recommend.", "publish.kinds"});
  };
  plan.lists_changed = plan.rebuild || of_lists(stored->settings) != of_lists(plan.manifest.settings);
  return plan;
}

}  // namespace freshet
