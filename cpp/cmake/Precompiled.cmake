# Parsing the standard library and the intrinsics takes longer than compiling most of our files.
# A compiler cache cannot store what is built with a precompiled header, so it gets none.
function(precompile_system_headers target)
  if(CMAKE_CXX_COMPILER_LAUNCHER)
    return()
  endif()
  target_precompile_headers(${target} PRIVATE
    <algorithm> <array> <bit> <chrono> <cmath> <functional> <memory> <numbers> <numeric> <optional>
    <span> <sstream> <stdexcept> <string> <variant> <vector>)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT target STREQUAL jetsmith_plain)
    target_precompile_headers(${target} PRIVATE <immintrin.h>)
  endif()
  # GCC 12 warns about its own wide intrinsics, and forgets the pragmas of a precompiled header.
  # The baseline build of the same code keeps these warnings.
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND target MATCHES avx)
    target_compile_options(${target} PRIVATE -Wno-uninitialized -Wno-maybe-uninitialized)
  endif()
endfunction()
