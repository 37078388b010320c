#include "runtime/parallel.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace mixwell {
namespace {

using Clock = std::chrono::steady_clock;
constexpr auto kPollInterval = std::chrono::milliseconds(40);
// Starting a thread costs about as much as this many steps.
constexpr size_t kMinStepsPerThread = 32'768;

struct Abandoned {};

// What the threads of one call share.
class Team {
 public:
  // `outer` is the team on one of whose items this one works, if any.
  Team(const Job& job, Team* outer, int threads_per_item)
      : threads_per_item(threads_per_item), outer_(outer), interrupted_(job.interrupted) {}

  const int threads_per_item;

  void fail(std::exception_ptr error) {
    const std::lock_guard lock(mutex_);
    if (!error_) error_ = error;
    abandoned_ = true;
  }

  void poll() {
    if (outer_) outer_->poll();
    if (!interrupted_ || std::this_thread::get_id() != caller_) return;
    if (abandoned_ || Clock::now() < next_poll_) return;
    if (interrupted_()) fail(std::make_exception_ptr(Abandoned{}));
    next_poll_ = Clock::now() + kPollInterval;
  }

  bool abandoned() const {
    return abandoned_.load(std::memory_order_relaxed) || (outer_ && outer_->abandoned());
  }

  void report_finished() {
    const std::lock_guard lock(mutex_);
    ++finished_;
    changed_.notify_one();
  }

  void join(std::vector<std::thread>& helpers) {
    while (!helpers.empty() && !wait_briefly_for(helpers.size())) poll();
    for (std::thread& helper : helpers) helper.join();
    if (error_) std::rethrow_exception(error_);
  }

 private:
  bool wait_briefly_for(size_t helpers) {
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, kPollInterval, [&] { return finished_ == helpers; });
  }

  Team* const outer_;
  bool (*const interrupted_)();
  const std::thread::id caller_ = std::this_thread::get_id();
  Clock::time_point next_poll_ = Clock::now() + kPollInterval;
  std::atomic<bool> abandoned_{false};
  std::mutex mutex_;
  std::condition_variable changed_;
  size_t finished_ = 0;
  std::exception_ptr error_;
};

thread_local Team* current_team = nullptr;

}  // namespace

WorkQueue::WorkQueue(size_t count) : count_(count) {}

bool WorkQueue::next(size_t& item) {
  checkpoint();
  item = next_.fetch_add(1, std::memory_order_relaxed);
  return item < count_;
}

void checkpoint() {
  Team* team = current_team;
  if (!team) return;
  team->poll();
  if (team->abandoned()) throw Abandoned{};
}

int threads_for_item() { return current_team ? current_team->threads_per_item : 1; }

void run_workers(const Job& job, size_t items, size_t steps_per_item,
                 void (*work)(void*, WorkQueue&), void* context) {
  if (items == 0) return;
  const size_t allowed = std::max(job.threads, 1);
  const size_t threads =
      std::clamp<size_t>(items * steps_per_item / kMinStepsPerThread, 1, std::min(allowed, items));
  Team team(job, current_team, current_team ? 1 : allowed / threads);
  WorkQueue queue(items);
  const auto take_part = [&] {
    Team* const outer_team = current_team;
    current_team = &team;
    try {
      work(context, queue);
    } catch (...) {
      team.fail(std::current_exception());
    }
    current_team = outer_team;
  };

  std::vector<std::thread> helpers;
  try {
    while (helpers.size() + 1 < threads) {
      helpers.emplace_back([&] {
        take_part();
        team.report_finished();
      });
    }
  } catch (const std::exception&) {
    // The system has no more threads to give; those that started share the work.
  }
  take_part();
  team.join(helpers);
}

}  // namespace mixwell
