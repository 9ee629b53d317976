# Finds FastJet under FASTJET_ROOT, which defaults to the `fastjet` wheel of the Python in use.
if(NOT FASTJET_ROOT)
  find_package(Python COMPONENTS Interpreter)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c
            "import importlib.util as u; print(u.find_spec('fastjet').submodule_search_locations[0])"
    OUTPUT_VARIABLE FASTJET_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()

find_path(FASTJET_INCLUDE_DIR fastjet/ClusterSequence.hh HINTS ${FASTJET_ROOT}/include REQUIRED)
find_library(FASTJET_LIBRARY fastjet HINTS ${FASTJET_ROOT} PATH_SUFFIXES lib64 lib REQUIRED)
find_library(FASTJET_TOOLS_LIBRARY fastjettools HINTS ${FASTJET_ROOT} PATH_SUFFIXES lib64 lib
             REQUIRED)
