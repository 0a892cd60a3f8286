find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

# Test code is compiled without optimisation: compiling it takes longer than running it.
add_compile_options(-O0)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support OBJECT ${support})
target_link_libraries(test_support PUBLIC freshet_app GTest::gmock GTest::gtest_main)
target_compile_definitions(test_support PUBLIC FRESHET_BINARY="./freshet" FRESHET_SOURCE_DIR="../..")

# unit: in one process. integration: the binary from outside, with real Kafka where a test needs it.
foreach(suite unit integration)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${suite}/*.cpp)
  if(sources)
    add_executable(${suite}_tests ${sources})
    target_link_libraries(${suite}_tests PRIVATE test_support freshet_app)
    gtest_discover_tests(${suite}_tests WORKING_DIRECTORY ${PROJECT_BINARY_DIR} DISCOVERY_MODE PRE_TEST
                         PROPERTIES LABELS ${suite})
  endif()
endforeach()
include(fuzz/CMakeLists.txt)
