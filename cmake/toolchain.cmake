set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

include_directories(${PROJECT_SOURCE_DIR})
# The two math flags let loops with square roots and comparisons vectorise; neither changes a result.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -fno-math-errno -fno-trapping-math)
# A newer compiler finds new things to warn of, which must not stop a user's build.
option(FRESHET_WERROR "Treat warnings as errors" OFF)
if(FRESHET_WERROR)
  add_compile_options(-Werror)
endif()
# The same objects go into the binary and into the Python module.
add_compile_options(-fPIC -fno-semantic-interposition -fvisibility=hidden -fvisibility-inlines-hidden)
# So that every processor gives the same bits: see engine/base/vectorised.h.
add_compile_options(-ffp-contract=off -Wno-psabi) # No vector is passed between code for two processors.
if(CMAKE_UNITY_BUILD AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC takes a source file that a unity file includes for a header.
  add_compile_options(-Wno-subobject-linkage)
endif()

set(FRESHET_SANITIZE "" CACHE STRING "The value of -fsanitize=, such as address,undefined")
if(FRESHET_SANITIZE)
  add_compile_options(-fsanitize=${FRESHET_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${FRESHET_SANITIZE})
endif()

find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${CCACHE})
endif()
find_program(MOLD mold)
if(MOLD)
  add_link_options(-fuse-ld=mold)
endif()

# A library of the source files below the current folder. ONLY and EXCEPT are patterns for their paths from there.
function(freshet_library name type)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "ONLY;EXCEPT" "")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
  if(arg_ONLY)
    list(FILTER sources INCLUDE REGEX "^(${arg_ONLY})")
  endif()
  if(arg_EXCEPT)
    list(FILTER sources EXCLUDE REGEX "^(${arg_EXCEPT})")
  endif()
  list(TRANSFORM sources PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  add_library(${name} ${type} ${sources})
endfunction()
