find_package(CLI11 CONFIG REQUIRED)
find_package(tomlplusplus CONFIG REQUIRED)
# Not its CMake package, which also wants the parts that serve and push.
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)

# Evaluation, and what it shares with the commands. None of it needs Kafka or HTTP.
set(offline "evaluation/|export/|messages/|pipeline/|report/|service/(catalogue|user_attributes)|settings/(cluster_)?settings")
freshet_library(freshet_evaluation STATIC ONLY ${offline})
target_link_libraries(freshet_evaluation PUBLIC freshet_state freshet_formats tomlplusplus::tomlplusplus)
freshet_embed(freshet_evaluation preset_files presets/*.toml NAME_WE)

# An object library, so that the linker keeps the commands, which register themselves.
freshet_library(freshet_app OBJECT EXCEPT "${offline}|(main|command_line)\\.cpp")
target_link_libraries(freshet_app PUBLIC freshet_evaluation freshet_connectors PkgConfig::prometheus)
freshet_embed(freshet_app reference_files reference/*.in NAME)

add_custom_target(app_layers_run_one_way COMMAND ${CMAKE_COMMAND} -D APP=${CMAKE_CURRENT_SOURCE_DIR} -P
                                                 ${CMAKE_CURRENT_SOURCE_DIR}/check_includes.cmake)
add_dependencies(freshet_app app_layers_run_one_way)

freshet_library(freshet_command_line STATIC ONLY "command_line\\.cpp")
target_link_libraries(freshet_command_line PRIVATE freshet_evaluation CLI11::CLI11)
target_compile_definitions(freshet_command_line PRIVATE FRESHET_VERSION="${PROJECT_VERSION}")

add_executable(freshet main.cpp)
target_link_libraries(freshet PRIVATE freshet_app freshet_command_line)
