#pragma once

#include "engine/base/setting_table.h"

namespace freshet {

enum class NcfModel : std::uint8_t { kOff, kMf, kGmf, kMlp, kNeumf };

struct NcfSettings {
  NcfModel model = NcfModel::kMf;

  void bind(SettingTable& table) {
    table.add_choice("ncf.model", model,
                     {{"mf", NcfModel::kMf},
                      {"gmf", NcfModel::kGmf},
                      {"mlp", NcfModel::kMlp},
                      {"neumf", NcfModel::kNeumf},
                      {"off", NcfModel::kOff}});
  }
};

}  // namespace freshet
