# The Python module. The C++ library alone is the project in cpp/.
cmake_minimum_required(VERSION 3.21)
project(jetsmith_python LANGUAGES CXX)

option(JETSMITH_REFERENCE "Build the FastJet contrib oracle for tests and benchmarks" OFF)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

add_subdirectory(cpp)

file(GLOB binding_sources CONFIGURE_DEPENDS bindings/*.cpp)
# NO_EXTRAS leaves out link-time optimisation, which may mix instruction sets.
pybind11_add_module(_core NO_EXTRAS ${binding_sources} ${JETSMITH_OBJECTS})
target_link_libraries(_core PRIVATE jetsmith_settings)
set_target_properties(_core PROPERTIES INSTALL_RPATH "$ORIGIN/../fastjet/lib64")
# One translation unit, since each would compile all of pybind11 again.
set_target_properties(_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
install(TARGETS _core DESTINATION jetsmith)

if(JETSMITH_REFERENCE)
  add_subdirectory(tests/reference)
endif()
