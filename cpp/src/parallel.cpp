#include "parallel.hpp"

#include <atomic>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace jetsmith {

struct Tasks::Shared {
  std::size_t count;
  std::atomic<std::size_t> next = 0;
  std::mutex mutex = {};
  std::exception_ptr failure = nullptr;
  std::size_t failed_task = 0;

  void fail(std::size_t task) {
    next = count;
    const std::scoped_lock lock(mutex);
    if (!failure || task < failed_task) {
      failure = std::current_exception();
      failed_task = task;
    }
  }
};

std::optional<std::size_t> Tasks::next() {
  using namespace std::chrono;
  if (poll_ && steady_clock::now() - last_poll_ > 50ms) {
    (*poll_)();
    last_poll_ = steady_clock::now();
  }
  current_ = shared_.next++;
  return current_ < shared_.count ? std::optional(current_) : std::nullopt;
}

void run_tasks(std::size_t count, const Execution& execution,
               const std::function<void(Tasks&)>& worker) {
  if (count == 0) return;
  Tasks::Shared shared{count};
  const auto work = [&](const std::function<void()>* poll) {
    Tasks tasks(shared, poll);
    try {
      worker(tasks);
    } catch (...) {
      shared.fail(tasks.current());
    }
  };

  const auto threads = std::min<std::size_t>(std::max(execution.threads, 1), count);
  std::vector<std::thread> others;
  others.reserve(threads);
  try {
    while (others.size() + 1 < threads) others.emplace_back(work, nullptr);
  } catch (const std::system_error&) {
    // Batch slots often limit the number of threads; those that started share the work.
  }
  work(execution.poll ? &execution.poll : nullptr);
  for (std::thread& thread : others) thread.join();
  if (shared.failure) std::rethrow_exception(shared.failure);
}

}  // namespace jetsmith
