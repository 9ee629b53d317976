#include <jetsmith/execution.hpp>

namespace jetsmith {

InstructionSet widest_instruction_set() noexcept {
#if defined(__x86_64__) && !defined(JETSMITH_WITHOUT_AVX2)
  const bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                        __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2");
#if !defined(JETSMITH_WITHOUT_AVX512)
  const bool has_avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                          __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
  if (has_avx2 && has_avx512) return InstructionSet::avx512;
#endif
  if (has_avx2) return InstructionSet::avx2;
#endif
  return InstructionSet::baseline;
}

}  // namespace jetsmith
