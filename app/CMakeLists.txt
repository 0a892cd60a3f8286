find_package(CLI11 CONFIG REQUIRED)
find_package(tomlplusplus CONFIG REQUIRED)
# Not its CMake package, which also wants the parts that serve and push.
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)

# An object library, so that the linker keeps the commands, which register themselves.
freshet_library(freshet_app OBJECT)
target_link_libraries(freshet_app PUBLIC freshet_state freshet_connectors tomlplusplus::tomlplusplus
                                         PkgConfig::prometheus)
freshet_embed(freshet_app preset_files presets/*.toml NAME_WE)
freshet_embed(freshet_app reference_files reference/*.in NAME)

add_custom_target(app_layers_run_one_way COMMAND ${CMAKE_COMMAND} -D APP=${CMAKE_CURRENT_SOURCE_DIR} -P
                                                 ${CMAKE_CURRENT_SOURCE_DIR}/check_includes.cmake)
add_dependencies(freshet_app app_layers_run_one_way)

add_executable(freshet main.cpp)
target_link_libraries(freshet PRIVATE freshet_app CLI11::CLI11)
target_compile_definitions(freshet PRIVATE FRESHET_VERSION="${PROJECT_VERSION}")
