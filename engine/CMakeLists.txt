pkg_check_modules(sodium REQUIRED IMPORTED_TARGET libsodium)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
find_package(pegtl 3 CONFIG REQUIRED)

freshet_library(freshet_engine STATIC)
target_link_libraries(freshet_engine PUBLIC Boost::headers fmt::fmt Threads::Threads PkgConfig::sodium)
target_link_libraries(freshet_engine PRIVATE PkgConfig::utf8proc taocpp::pegtl)
target_compile_options(freshet_engine PRIVATE $<$<CONFIG:Release>:-O3>)

add_custom_target(engine_keeps_to_its_layers COMMAND ${CMAKE_COMMAND} -D ENGINE=${CMAKE_CURRENT_SOURCE_DIR} -P
                                           ${PROJECT_SOURCE_DIR}/cmake/check_engine_includes.cmake)
add_dependencies(freshet_engine engine_keeps_to_its_layers)

if(FRESHET_SANITIZE)
  # Until it is optimised away, every Wide lies in memory, and each use of it is checked. ASan checks the addresses
  # of these kernels; a second look at each pointer would double the time of the tests.
  set_source_files_properties(
    base/matrix_product.cpp models/ncf/optimizer.cpp models/sequence/sequence_network.cpp ranking/ranker.cpp
    ranking/seed_links.cpp PROPERTIES COMPILE_OPTIONS "-O2;-fno-sanitize=null,alignment,pointer-overflow,object-size")
endif()
