#include "parallel.hpp"

#include <atomic>
#include <exception>
#include <future>
#include <mutex>
#include <system_error>
#include <vector>

namespace jetsmith {
namespace {

constexpr std::chrono::milliseconds kPollInterval{50};

/// Unwinds a task whose result nobody will read.
struct Abandoned {};

}  // namespace

struct Tasks::Shared {
  std::size_t count;
  std::atomic<std::size_t> next = 0;
  std::atomic<bool> failed = false;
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
    failed = true;
  }
};

void Tasks::poll() {
  if (poll_ && std::chrono::steady_clock::now() - last_poll_ > kPollInterval) {
    (*poll_)();
    last_poll_ = std::chrono::steady_clock::now();
  }
}

void Tasks::checkpoint() {
  poll();
  if (shared_.failed) throw Abandoned{};
}

std::optional<std::size_t> Tasks::next() {
  poll();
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
    } catch (const Abandoned&) {
    } catch (...) {
      shared.fail(tasks.current());
    }
  };

  const auto threads = std::min<std::size_t>(std::max(execution.threads, 1), count);
  std::vector<std::future<void>> others;
  others.reserve(threads);
  try {
    while (others.size() + 1 < threads)
      others.push_back(std::async(std::launch::async, work, nullptr));
  } catch (const std::system_error&) {
    // Batch slots often limit the number of threads; those that started share the work.
  }
  work(execution.poll ? &execution.poll : nullptr);
  for (const std::future<void>& other : others) {
    while (other.wait_for(kPollInterval) == std::future_status::timeout) {
      try {
        if (execution.poll && !shared.failed) execution.poll();
      } catch (...) {
        shared.fail(count);
      }
    }
  }
  if (shared.failure) std::rethrow_exception(shared.failure);
}

}  // namespace jetsmith
