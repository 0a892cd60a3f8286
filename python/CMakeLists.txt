find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind 3.1 CONFIG REQUIRED)

# With nanobind's own part in the package nanobind-backend, the module needs only Python 3.10's stable ABI.
file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(_core BACKEND_MODULE nanobind_backend STABLE_ABI_VERSION 3.10 NOMINSIZE NOSTRIP PROTECT_STACK
                    NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(_core PRIVATE freshet_app freshet_command_line)
target_compile_definitions(_core PRIVATE FRESHET_VERSION="${PROJECT_VERSION}")
# Only the entry point is exported, so that no template of ours binds to a twin in another package.
file(CONFIGURE OUTPUT exports.map CONTENT "{ global: PyInit__core; local: *; };\n")
target_link_options(_core PRIVATE LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map)

install(TARGETS _core LIBRARY DESTINATION freshet COMPONENT python EXCLUDE_FROM_ALL)
