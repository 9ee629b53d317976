// Calls from plain code into src/kernels/, which is compiled once per instruction set.
#pragma once

#include <jetsmith/execution.hpp>

#if defined(__x86_64__) && !defined(JETSMITH_WITHOUT_AVX2)

/// Declares a kernel function in the namespace of each instruction set.
#define JETSMITH_KERNEL(...) \
  namespace baseline {       \
  __VA_ARGS__;               \
  }                          \
  namespace avx2 {           \
  __VA_ARGS__;               \
  }                          \
  namespace avx512 {         \
  __VA_ARGS__;               \
  }

/// The copy of the kernel function `name` that `execution` asks for.
#if defined(JETSMITH_WITHOUT_AVX512)
#define JETSMITH_DISPATCH(execution, name) \
  ((execution).instruction_set == InstructionSet::baseline ? baseline::name : avx2::name)
#else
#define JETSMITH_DISPATCH(execution, name)                              \
  ((execution).instruction_set == InstructionSet::avx512 ? avx512::name \
   : (execution).instruction_set == InstructionSet::avx2 ? avx2::name   \
                                                         : baseline::name)
#endif

#else

#define JETSMITH_KERNEL(...) \
  namespace baseline {       \
  __VA_ARGS__;               \
  }
#define JETSMITH_DISPATCH(execution, name) baseline::name

#endif
