# Defines `const std::map<std::string, std::string_view>& freshet::FUNCTION()` in the target: the text of each file that
# the pattern matches, by the part of its name that `key` selects (NAME or NAME_WE).
function(freshet_embed target function pattern key)
  file(GLOB files CONFIGURE_DEPENDS ${pattern})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(entries "")
  foreach(file ${files})
    get_filename_component(name ${file} ${key})
    file(READ ${file} text)
    string(APPEND entries "      {\"${name}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include <map>
#include <string>
#include <string_view>

namespace freshet {

const std::map<std::string, std::string_view>& @function@() {
  static const std::map<std::string, std::string_view> files = {
@entries@  };
  return files;
}

}  // namespace freshet
]])
  target_sources(${target} PRIVATE ${source})
  set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
