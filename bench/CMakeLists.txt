# Benchmarks are built only by name, such as `scripts/build release ncf_index`.
foreach(name filters ncf_index)
  add_executable(${name} EXCLUDE_FROM_ALL ${CMAKE_CURRENT_LIST_DIR}/${name}.cpp
                                          ${PROJECT_SOURCE_DIR}/tests/support/memory_store.cpp)
  target_link_libraries(${name} PRIVATE freshet_engine)
endforeach()

find_package(benchmark CONFIG QUIET)
if(benchmark_FOUND)
  add_executable(kernels EXCLUDE_FROM_ALL ${CMAKE_CURRENT_LIST_DIR}/kernels.cpp
                                          ${PROJECT_SOURCE_DIR}/tests/support/memory_store.cpp)
  target_link_libraries(kernels PRIVATE freshet_connectors benchmark::benchmark)
endif()
