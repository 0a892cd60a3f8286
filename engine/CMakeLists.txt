find_package(Eigen3 3.4 CONFIG REQUIRED)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)

freshet_library(freshet_engine STATIC)
target_link_libraries(freshet_engine PUBLIC Boost::headers Eigen3::Eigen fmt::fmt Threads::Threads PkgConfig::sodium)
target_compile_options(freshet_engine PRIVATE $<$<CONFIG:Release>:-O3>)

add_custom_target(engine_has_no_io COMMAND ${CMAKE_COMMAND} -D ENGINE=${CMAKE_CURRENT_SOURCE_DIR} -P
                                           ${PROJECT_SOURCE_DIR}/cmake/check_engine_includes.cmake)
add_dependencies(freshet_engine engine_has_no_io)
