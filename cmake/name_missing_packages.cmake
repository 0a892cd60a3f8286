# pip cannot install system packages, and CMake stops at the first library that it misses, so name them all beforehand.
# It is no error, since the build needs only some of them, and they may have come from elsewhere.
if(EXISTS /etc/debian_version)
  execute_process(COMMAND ${CMAKE_COMMAND} -E env ONLY_NAME_MISSING=1 ${CMAKE_SOURCE_DIR}/scripts/install-build-packages
                  OUTPUT_VARIABLE missing OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(missing)
    message(WARNING "Packages that Freshet is built with are missing. Install them with:\n"
                    "  sudo apt-get install ${missing}")
  endif()
endif()
