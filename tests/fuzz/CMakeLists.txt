# scripts/fuzz builds and runs these with clang. Here they are only compiled, so that they keep up with the code.
add_library(fuzz_targets OBJECT ${CMAKE_CURRENT_LIST_DIR}/targets.cpp)
target_link_libraries(fuzz_targets PRIVATE freshet_connectors)
