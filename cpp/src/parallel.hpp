// Threads live for one call only, so the library holds no state and survives fork().
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <functional>
#include <jetsmith/execution.hpp>
#include <optional>

namespace jetsmith {

/// One thread's view of the numbered tasks that all threads draw from.
class Tasks {
 public:
  struct Shared;
  Tasks(Shared& shared, const std::function<void()>* poll) : shared_(shared), poll_(poll) {}

  /// The next task that no thread has taken; nothing once all are taken or one has failed.
  [[nodiscard]] std::optional<std::size_t> next();
  /// For long tasks: lets Ctrl-C through, and throws if the call has failed on another thread.
  void checkpoint();
  [[nodiscard]] std::size_t current() const { return current_; }

 private:
  void poll();

  Shared& shared_;
  const std::function<void()>* poll_;
  std::chrono::steady_clock::time_point last_poll_ = std::chrono::steady_clock::now();
  std::size_t current_ = 0;
};

/// Runs `worker` once on each thread: it sets up its scratch space, then draws tasks until none is
/// left. Rethrows the exception of the earliest failing task, whatever the number of threads.
void run_tasks(std::size_t count, const Execution& execution,
               const std::function<void(Tasks&)>& worker);

/// Cuts `items` consecutive items into tasks of `size` each.
struct Blocks {
  std::size_t items;
  std::size_t size;

  [[nodiscard]] std::size_t count() const { return (items + size - 1) / size; }
  [[nodiscard]] std::size_t begin(std::size_t block) const { return block * size; }
  [[nodiscard]] std::size_t end(std::size_t block) const {
    return std::min(items, (block + 1) * size);
  }
};

}  // namespace jetsmith
