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

void run_workers(const Job& job, size_t items, size_t steps_per_item,
                 void (*work)(void* context, WorkQueue& queue), void* context);

// Runs `work(queue)` once on each thread and rethrows the first exception. `steps_per_item`
// (roughly, in draws visited) keeps small jobs on the calling thread.
template <class Work>
void parallel(const Job& job, size_t items, size_t steps_per_item, Work work) {
  const auto call = [](void* context, WorkQueue& queue) { (*static_cast<Work*>(context))(queue); };
  run_workers(job, items, steps_per_item, call, &work);
}

// From this many steps, a stage of one item's work repays starting threads.
constexpr size_t kMinStepsToShare = size_t{1} << 18;

// The threads that the item in hand may use: more than 1 if its job has fewer items than threads.
int threads_for_item();

// Calls `visit(piece)` for 0 ... pieces - 1, in any order and on the threads of the item in hand.
template <class Visit>
void share_out(size_t pieces, size_t steps_per_piece, Visit visit) {
  if (pieces * steps_per_piece < kMinStepsToShare) {
    for (size_t piece = 0; piece < pieces; ++piece) visit(piece);
    return;
  }
  parallel(Job{threads_for_item(), nullptr}, pieces, steps_per_piece, [&](WorkQueue& queue) {
    for (size_t piece; queue.next(piece);) visit(piece);
  });
}

constexpr size_t kStretchSize = kMinStepsToShare / 2;

// Shares out `visit(begin, end)` over 0 ... count - 1.
template <class Visit>
void in_stretches(size_t count, Visit visit) {
  share_out((count + kStretchSize - 1) / kStretchSize, kStretchSize, [&](size_t piece) {
    const size_t begin = piece * kStretchSize;
    visit(begin, count - begin < kStretchSize ? count : begin + kStretchSize);
  });
}

}  // namespace mixwell
