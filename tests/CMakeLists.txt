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

# This links only if no object of these four libraries needs Kafka, HTTP or the schema registry.
file(CONFIGURE OUTPUT empty_main.cpp CONTENT "int main() {}\n")
add_executable(links_without_network ${CMAKE_CURRENT_BINARY_DIR}/empty_main.cpp)
set(offline_libraries freshet_evaluation freshet_formats freshet_state freshet_engine)
target_link_libraries(links_without_network PRIVATE ${offline_libraries})
list(JOIN offline_libraries , offline_libraries)
set_property(TARGET links_without_network PROPERTY LINK_LIBRARY_OVERRIDE "WHOLE_ARCHIVE,${offline_libraries}")

include(fuzz/CMakeLists.txt)
