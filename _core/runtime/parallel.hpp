// Threads that last for one call. With no pool left behind, a forked child cannot hang.
#pragma once

#include <atomic>
#include <cstddef>

namespace mixwell {

struct Job {
  int threads;
  // Polled on the calling thread. True abandons the job. May be null.
  bool (*interrupted)();
};

// Hands out the items 0 ... count - 1, each to one thread.
class WorkQueue {
 public:
  explicit WorkQueue(size_t count);
  // Throws if the job was abandoned.
  bool next(size_t& item);

 private:
  const size_t count_;
  std::atomic<size_t> next_{0};
};

// Throws if the job was abandoned. Call it every few milliseconds within one long item.
void checkpoint();

// Calls `visit(begin, end)` over 0 ... count - 1, with a checkpoint between stretches.
template <class Visit>
void in_stretches(size_t count, Visit visit) {
  constexpr size_t kStretch = size_t{1} << 20;
  size_t begin = 0;
  for (; count - begin > kStretch; begin += kStretch) {
    visit(begin, begin + kStretch);
    checkpoint();
  }
  visit(begin, count);
}

void run_workers(const Job& job, size_t items, size_t steps_per_item,
                 void (*work)(void* context, WorkQueue& queue), void* context);

// Runs `work(queue)` once on each thread and rethrows the first exception. `steps_per_item`
// (roughly, in draws visited) keeps small jobs on the calling thread.
template <class Work>
void parallel(const Job& job, size_t items, size_t steps_per_item, Work work) {
  const auto call = [](void* context, WorkQueue& queue) { (*static_cast<Work*>(context))(queue); };
  run_workers(job, items, steps_per_item, call, &work);
}

}  // namespace mixwell
