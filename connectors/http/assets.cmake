# Embeds the dashboard's files as string literals, for assets.h.
file(GLOB assets CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/dashboard/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${assets})
set(asset_cases "")
foreach(asset ${assets})
  get_filename_component(asset_name ${asset} NAME)
  file(READ ${asset} asset_text)
  string(APPEND asset_cases "  if (name == \"${asset_name}\") return R\"asset(${asset_text})asset\";\n")
endforeach()
file(CONFIGURE OUTPUT dashboard_files.cpp @ONLY CONTENT [[
#include "connectors/http/assets.h"

std::string_view freshet::dashboard_file(std::string_view name) {
@asset_cases@  return {};
}
]])
target_sources(freshet_connectors PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/dashboard_files.cpp)
