cmake_minimum_required(VERSION 3.21)
project(jetsmith VERSION 0.2.0 LANGUAGES CXX)

option(JETSMITH_WERROR "Treat compiler warnings as errors" OFF)
set(JETSMITH_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")
set(JETSMITH_WIDEST avx512 CACHE STRING "The widest kernels to build: baseline, avx2 or avx512")
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

find_package(Threads REQUIRED)
include(cmake/FastJet.cmake)
include(cmake/Precompiled.cmake)

add_library(jetsmith_settings INTERFACE)
target_compile_features(jetsmith_settings INTERFACE cxx_std_20)
target_include_directories(jetsmith_settings INTERFACE include src)
target_include_directories(jetsmith_settings SYSTEM INTERFACE ${FASTJET_INCLUDE_DIR})
target_link_libraries(jetsmith_settings INTERFACE ${FASTJET_LIBRARY} ${FASTJET_TOOLS_LIBRARY}
                                                  Threads::Threads)
# Our run path then outranks LD_LIBRARY_PATH, where experiments' set-ups put another FastJet.
target_link_options(jetsmith_settings INTERFACE LINKER:--disable-new-dtags)
# No implicit fused multiply-add: four-momenta must have the same bits on every processor.
target_compile_options(jetsmith_settings INTERFACE -Wall -Wextra -ffp-contract=off -fno-math-errno
                       -fno-semantic-interposition $<$<BOOL:${JETSMITH_WERROR}>:-Werror>)
# Clang 19 blames us for a deprecated call inside libstdc++ 12's own stable_sort.
target_compile_options(jetsmith_settings INTERFACE
                       $<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
if(JETSMITH_SANITIZE)
  set(sanitized -fsanitize=${JETSMITH_SANITIZE} -g1 -O1 -D_GLIBCXX_ASSERTIONS)
  if(JETSMITH_SANITIZE STREQUAL thread)  # the bindings start no threads, and are slow to compile
    set(sanitized "$<$<NOT:$<STREQUAL:$<TARGET_PROPERTY:NAME>,_core>>:${sanitized}>")
  endif()
  target_compile_options(jetsmith_settings INTERFACE "${sanitized}")
  target_link_options(jetsmith_settings INTERFACE -fsanitize=${JETSMITH_SANITIZE})
endif()

file(GLOB_RECURSE plain_sources CONFIGURE_DEPENDS src/*.cpp)
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS src/kernels/*.cpp)
list(FILTER plain_sources EXCLUDE REGEX "/cpp/src/kernels/")

add_library(jetsmith_plain OBJECT ${plain_sources})
target_link_libraries(jetsmith_plain PRIVATE jetsmith_settings)
precompile_system_headers(jetsmith_plain)

# src/kernels/ is compiled once per instruction set. The linker keeps the first copy of an inline
# function that it meets, so the objects must stay in this order, from plain to widest.
set(JETSMITH_OBJECTS $<TARGET_OBJECTS:jetsmith_plain>)
set(instruction_sets baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND instruction_sets avx2 avx512)
  set(avx2_flags -mavx2 -mfma -mbmi -mbmi2 -mpopcnt)
  set(avx512_flags ${avx2_flags} -mavx512f -mavx512dq -mavx512bw -mavx512vl)
  if(JETSMITH_WIDEST STREQUAL baseline)
    list(REMOVE_ITEM instruction_sets avx2 avx512)
    target_compile_definitions(jetsmith_plain PRIVATE JETSMITH_WITHOUT_AVX2)
  elseif(JETSMITH_WIDEST STREQUAL avx2)
    list(REMOVE_ITEM instruction_sets avx512)
    target_compile_definitions(jetsmith_plain PRIVATE JETSMITH_WITHOUT_AVX512)
  endif()
endif()
foreach(isa IN LISTS instruction_sets)
  add_library(jetsmith_${isa} OBJECT ${kernel_sources})
  target_link_libraries(jetsmith_${isa} PRIVATE jetsmith_settings)
  target_compile_definitions(jetsmith_${isa} PRIVATE JETSMITH_ISA=${isa})
  target_compile_options(jetsmith_${isa} PRIVATE ${${isa}_flags})
  precompile_system_headers(jetsmith_${isa})
  list(APPEND JETSMITH_OBJECTS $<TARGET_OBJECTS:jetsmith_${isa}>)
endforeach()

include(cmake/Library.cmake)
if(NOT PROJECT_IS_TOP_LEVEL)
  set(JETSMITH_OBJECTS ${JETSMITH_OBJECTS} PARENT_SCOPE)
endif()
