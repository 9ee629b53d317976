// How a computation runs: on how many threads, and with which vector instructions.
#pragma once

#include <functional>

namespace jetsmith {

enum class InstructionSet { baseline, avx2, avx512 };

/// The widest instruction set that this processor and this build both have.
[[nodiscard]] InstructionSet widest_instruction_set() noexcept;

struct Execution {
  int threads = 1;
  InstructionSet instruction_set = widest_instruction_set();
  /// Called every 50 ms or so on the calling thread. It stops the work by throwing.
  std::function<void()> poll = {};
};

}  // namespace jetsmith
