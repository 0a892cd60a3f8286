cmake_minimum_required(VERSION 3.25)
if(SKBUILD)
  include(cmake/name_missing_packages.cmake)
endif()
project(freshet VERSION 0.3.0 DESCRIPTION "Streaming recommendation engine" LANGUAGES CXX)

include(cmake/toolchain.cmake)
include(cmake/embed.cmake)

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS iostreams json)
find_package(fmt CONFIG REQUIRED)

add_subdirectory(engine)
add_subdirectory(state)
if(FRESHET_SANITIZE STREQUAL "thread")
  add_compile_options(-Wno-tsan) # GCC warns that the sanitizer cannot see the fences in Asio.
endif()
add_subdirectory(connectors)
add_subdirectory(app)

option(FRESHET_PYTHON "Build the Python module; Python_EXECUTABLE must have nanobind" OFF)
if(FRESHET_PYTHON)
  add_subdirectory(python)
endif()

# The container image is built from a tree without them.
if(EXISTS ${PROJECT_SOURCE_DIR}/tests)
  set(has_tests ON)
endif()
option(FRESHET_TESTS "Build the tests and the benchmarks" ${has_tests})
if(FRESHET_TESTS)
  enable_testing()
  add_subdirectory(tests)
  include(bench/CMakeLists.txt)
endif()

include(cmake/package.cmake)
