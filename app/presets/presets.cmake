# Embeds the presets as string literals, for presets.h.
file(GLOB presets CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.toml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${presets})
set(preset_entries "")
foreach(preset ${presets})
  get_filename_component(preset_name ${preset} NAME_WE)
  file(READ ${preset} preset_text)
  string(APPEND preset_entries "      {\"${preset_name}\", R\"preset(${preset_text})preset\"},\n")
endforeach()
file(CONFIGURE OUTPUT preset_files.cpp @ONLY CONTENT [[
#include "app/presets/presets.h"

std::map<std::string, std::string_view> freshet::preset_files() {
  return {
@preset_entries@  };
}
]])
target_sources(freshet_app PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/preset_files.cpp)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/preset_files.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
