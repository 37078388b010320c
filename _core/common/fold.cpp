#include "common/fold.hpp"

#include "common/distances.hpp"
#include "common/octet.hpp"
#include "common/sorting_network.hpp"
#include "runtime/parallel.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

// Fewer draws between two shared keys are quicker ranked by their distances too.
constexpr size_t kMinRanksByKey = 4;

// Sorts the keys of the draws that `wider` adds, each with `tag_of(its place, its position)` in its
// lowest bits. Places count the added draws in order of position.
template <class TagOf>
void merge_keys(const Distances distances, Nearest taken, Nearest wider, TagOf tag_of, int tag_bits,
                int32_t* __restrict keys) {
  const size_t lower = taken.begin - wider.begin, count = wider.count() - taken.count();
  const double least = min(distances.below(taken), distances.above(taken));
  const double typical =
      distances.reach({taken.begin - (lower + 1) / 2, taken.end + (count - lower + 1) / 2});
  const DistanceKey key_of(least, typical, distances.reach(wider));
  for (size_t i = 0, at = wider.begin; i < lower; ++i, ++at) {
    keys[i] = key_of(-distances.signed_at(at), tag_of(i, at), tag_bits);
  }
  for (size_t i = lower, at = taken.end; i < count; ++i, ++at) {
    keys[i] = key_of(distances.signed_at(at), tag_of(i, at), tag_bits);
  }
  const size_t size = network_size(count);
  for (size_t i = count; i < size; ++i) keys[i] = INT32_MAX;
  network_merge(keys, size);
}

// The first i from `from` whose key the next shares, or else the last of `count`.
size_t find_shared_key(const int32_t* keys, size_t from, size_t count, int tag_bits) {
  for (; from + 1 < count; from += kIntsPerVector) {
    const Ints differences = load<Ints>(keys + from) ^ load<Ints>(keys + from + 1);
    const unsigned hits = lane_bits((differences >> tag_bits & INT32_MAX) - 1);
    if (hits) return min(from + __builtin_ctz(hits), count - 1);
  }
  return count - 1;
}

size_t count_distinct(const double* ascending, size_t count) {
  size_t distinct = count > 0;
  for (size_t i = 1; i < count; ++i) distinct += ascending[i] > ascending[i - 1];
  return distinct;
}

// Scores up to `count` more draws by a merge without branches, and returns all that are then taken.
template <class Sink>
Nearest take_many_ties(const Distances distances, const NormalScores& table, Nearest taken,
                       size_t count, Sink& sink) {
  constexpr size_t kBatch = NormalScores::kTieBatch;
  const Nearest wider = distances.widened(taken, taken.count() + count);
  // Distances compare like their bits, and an infinite one ends each side.
  uint64_t sides[kBatch + 2];
  const size_t lower = taken.begin - wider.begin;
  sides[0] = sides[count + 1] = bits_of(kInfinity);
  for (size_t i = 0; i < lower; ++i) sides[1 + i] = bits_of(distances.at(wider.begin + i));
  for (size_t i = lower; i < count; ++i)
    sides[1 + i] = bits_of(distances.at(taken.end + i - lower));
  double merged[kBatch], scores[kBatch];
  uint32_t left[kBatch + 1];
  size_t down = left[0] = lower;
  for (size_t i = 0; i < count; ++i) {
    const uint64_t below = sides[down], above = sides[down + i + 1];
    store(merged + i, min(below, above));
    left[i + 1] = down = down - 1 + (above < below);
  }
  const size_t scored = table.score_ties(merged, count, taken.count(), scores);
  const auto position_of = [&](size_t i) {
    const size_t went_up = left[i + 1] + 1 - left[i];
    return wider.begin + left[i + 1] + went_up * (taken.count() + i);
  };
  sink.take(scored, position_of, [&](size_t i) { return scores[i]; });
  return {wider.begin + left[scored], wider.begin + left[scored] + taken.count() + scored};
}

// The quicker way, where draws share a key only if they share a value: this writes the scores in
// the order of the merged `keys`, or else takes nothing. The first key must differ from those
// taken.
Nearest score_by_keys(const Distances distances, const NormalScores& table, Nearest taken,
                      const int32_t* keys, size_t count, int tag_bits, double* scores) {
  double merged[NormalScores::kTieBatch];
  for (size_t i = 0; i < count; ++i) merged[i] = keys[i] >> tag_bits;
  size_t whole = count - 1;
  while (whole > 0 && merged[whole - 1] == merged[count - 1]) --whole;
  const Nearest wider = distances.widened(taken, taken.count() + whole);
  const double* values = distances.values();
  if (count_distinct(merged, whole) !=
      count_distinct(values + wider.begin, taken.begin - wider.begin) +
          count_distinct(values + taken.end, wider.end - taken.end)) {
    return taken;
  }
  table.score_ties(merged, count, taken.count(), scores);
  return wider;
}

// Gives `sink` the score of each draw, or tie, whose first rank lies from `begin` to `end` - 1.
// Draws that share a key are ranked by their exact distances.
template <class Sink>
void rank_by_distance(const Distances distances, const NormalScores& table, size_t begin,
                      size_t end, Buffer<int32_t>& scratch, Sink& sink) {
  int32_t* keys = scratch.reserve(network_size(min(end - begin, Sink::kBlockSize)));
  const int tag_bits = sink.tag_bits();
  Nearest taken = distances.none();
  if (begin > 0) taken = distances.within(distances.reach(distances.widened(taken, begin)));
  while (taken.count() < end) {
    const size_t first = taken.count(), count = min(end - first, Sink::kBlockSize);
    const Nearest before = taken, after = distances.widened(before, first + count);
    merge_keys(
        distances, before, after, [&](size_t i, size_t at) { return sink.tag_of(i, at); }, tag_bits,
        keys);
    const auto tag_at = [=](size_t rank) { return keys[rank - first] & ((1 << tag_bits) - 1); };

    // The last draw counts as sharing its key, since it may be tied with draws of the next block.
    for (size_t past = 0, runs = 0; past < count;) {
      const size_t shared = find_shared_key(keys, past, count, tag_bits);
      if (shared >= past + kMinRanksByKey) {
        sink.take_ranks(first + past, shared - past, tag_at, before, after, nullptr);
        taken = distances.widened(taken, first + shared);
      }
      for (past = shared + 1; past < count && (keys[past] ^ keys[shared]) >> tag_bits == 0;) ++past;
      const bool has_many_ties = NormalScores::are_many(++runs, past);
      if (has_many_ties) past = count;
      while (taken.count() < first + past) {
        if (has_many_ties) {
          const size_t batch = min(first + count - taken.count(), NormalScores::kTieBatch);
          const size_t done = taken.count() - first;
          double scores[NormalScores::kTieBatch];
          if (done == 0 || (keys[done] ^ keys[done - 1]) >> tag_bits != 0) {
            taken = score_by_keys(distances, table, taken, keys + done, batch, tag_bits, scores);
          }
          if (const size_t scored = taken.count() - first - done) {
            sink.take_ranks(first + done, scored, tag_at, before, after, scores);
          } else {
            taken = take_many_ties(distances, table, taken, batch, sink);
          }
        }
        const double distance = min(distances.below(taken), distances.above(taken));
        Nearest tied = taken;
        while (distances.below(tied) == distance) --tied.begin;
        while (distances.above(tied) == distance) ++tied.end;
        const double score = table.score_of_run(taken.count(), tied.count() - 1);
        const auto position_of = [=](size_t i) {
          return tied.begin + i + (tied.begin + i < taken.begin ? 0 : taken.count());
        };
        sink.take(tied.count() - taken.count(), position_of, [=](size_t) { return score; });
        taken = tied;
      }
    }
  }
}

// A sink takes draws by their positions or, in `take_ranks`, by their tags. There they get the
// scores of their ranks unless `tied_scores` are given.
struct WriteScores {
  // In larger blocks the places leave the keys so few bits that many are shared.
  static constexpr size_t kBlockSize = 2048;

  const NormalScores& table;
  const uint32_t* order;
  double* scores;

  int tag_bits() const { return ceil_log2(kBlockSize); }
  uint32_t tag_of(size_t place, size_t) const { return place; }

  template <class PositionOf, class ScoreOf>
  void take(size_t count, PositionOf position_of, ScoreOf score_of) const {
    for (size_t i = 0; i < count; ++i) scores[order[position_of(i)]] = score_of(i);
  }

  template <class TagAt>
  void take_ranks(size_t first, size_t count, TagAt place_at, Nearest before, Nearest after,
                  const double* tied_scores) const {
    uint32_t indices[kBlockSize];
    const uint32_t begin = after.begin, gap_begin = before.begin, gap = before.count();
    for (size_t i = 0; i < count; ++i) {
      const uint32_t position = begin + place_at(first + i);
      indices[i] = position + (position < gap_begin ? 0 : gap);
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < count; ++i) indices[i] = order[indices[i]];
    if (!tied_scores) return table.scatter(first, count, indices, scores);
    for (size_t i = 0; i < count; ++i) scores[indices[i]] = tied_scores[i];
  }
};

// Adds up the scores of each half chain, and the squares of all, a batch at a time. A score plus
// `bias` has a fixed exponent, so the sums can be of their bits: integers are added sooner.
class SumScores {
 public:
  static constexpr size_t kBlockSize = 4096;
  // Beyond this, tags leave the keys too few bits.
  static constexpr size_t kMaxHalves = 4096;
  // Each half has this many sums, which take turns so that none waits for the one before.
  static constexpr size_t kTurns = 4;

  // Among many halves the same one seldom comes twice running, and more sums would fill the cache.
  static size_t turns_for(size_t halves) { return halves <= 256 ? kTurns : 1; }

  // Scores lie within 8 of zero, and `length` of them must sum to less than 2^63 steps.
  static double bias_for(size_t length) { return 1.5 * (1 << max(ceil_log2(length) - 8, 4)); }

  SumScores(const NormalScores& table, const Sorted& sorted, size_t draws, uint64_t* sums)
      : table_(table),
        order_(sorted.order),
        tag_bits_(ceil_log2(sorted.count / (draws / 2))),
        turns_(turns_for(sorted.count / (draws / 2))),
        half_of_(draws / 2.0),
        bias_(bias_for(draws / 2)),
        sums_(sums) {}

  int tag_bits() const { return tag_bits_; }
  int32_t tag_of(size_t, size_t position) const { return half_of_(order_[position]); }

  template <class PositionOf, class ScoreOf>
  void take(size_t count, PositionOf position_of, ScoreOf score_of) {
    append(count,
           [=](size_t begin, size_t end, double* __restrict scores, uint32_t* __restrict tags) {
             for (size_t i = begin; i < end; ++i)
               *scores++ = score_of(i), *tags++ = tag_of(0, position_of(i)) * turns_;
           });
  }

  template <class TagAt>
  void take_ranks(size_t first, size_t count, TagAt half_at, Nearest, Nearest,
                  const double* tied_scores) {
    append(count, [=](size_t begin, size_t end, double* scores, uint32_t* __restrict tags) {
      if (tied_scores) {
        std::memcpy(scores, tied_scores + begin, (end - begin) * sizeof *scores);
      } else {
        table_.copy(first + begin, first + end, scores);
      }
      const uint32_t turns = turns_;
      for (size_t i = begin; i < end; ++i) *tags++ = half_at(first + i) * turns;
    });
  }

  // Returns the sum of all squares so far.
  double flush() {
    squares_ += sum_octets(held_, [scores = scores_, bias = bias_](size_t i, auto keep) {
      const Octet some = keep(load_octet(scores + i));
      store_octet(scores + i, some + bias);
      return some * some;
    });
    const auto add_in_turns = [this, scores = scores_, sums = sums_](auto turns) {
      for_each_index(tags_, 0, held_,
                     [=](size_t i, size_t tag) { sums[tag + i % turns] += bits_of(scores[i]); });
    };
    turns_ == kTurns ? add_in_turns(std::integral_constant<size_t, kTurns>{})
                     : add_in_turns(std::integral_constant<size_t, 1>{});
    held_ = 0;
    return squares_;
  }

 private:
  static constexpr size_t kBatch = 1024;

  template <class Fill>
  void append(size_t count, Fill fill) {
    for (size_t begin = 0, end; begin < count; begin = end) {
      end = min(count, begin + kBatch - held_);
      fill(begin, end, scores_ + held_, tags_ + held_);
      if ((held_ += end - begin) == kBatch) flush();
    }
  }

  const NormalScores& table_;
  const uint32_t* order_;
  int tag_bits_;
  uint32_t turns_;
  ChainOfIndex half_of_;
  double bias_;
  uint64_t* sums_;
  double squares_ = 0;
  size_t held_ = 0;
  alignas(64) double scores_[kBatch];
  alignas(64) uint32_t tags_[kBatch];
};

}  // namespace

void Folder::assign(const Sorted& sorted, double centre, const NormalScores& table,
                    double* scores) {
  in_stretches(sorted.count, [&](size_t begin, size_t end) {
    Buffer<int32_t> own_keys;
    WriteScores sink{table, sorted.order, scores};
    rank_by_distance(Distances(sorted, centre), table, begin, end, begin == 0 ? keys_ : own_keys,
                     sink);
  });
}

ChainMoments Folder::moments(const Sorted& sorted, double centre, const NormalScores& table,
                             size_t draws) {
  const size_t length = draws / 2, halves = sorted.count / length;
  if (halves > SumScores::kMaxHalves) return {halves, length, kNaN, kNaN, kNaN};
  const size_t turns = SumScores::turns_for(halves);
  const size_t stretches = divide_up(sorted.count, kStretchSize), each = halves * turns;
  uint64_t* sums = sums_.reserve(stretches * each);
  double* stretch_squares = squares_.reserve(stretches);
  std::memset(sums, 0, stretches * each * sizeof *sums);
  in_stretches(sorted.count, [&](size_t begin, size_t end) {
    Buffer<int32_t> own_keys;
    SumScores sink(table, sorted, draws, sums + begin / kStretchSize * each);
    rank_by_distance(Distances(sorted, centre), table, begin, end, begin == 0 ? keys_ : own_keys,
                     sink);
    stretch_squares[begin / kStretchSize] = sink.flush();
  });

  double squares = stretch_squares[0], total = 0, squared_sums = 0;
  for (size_t stretch = 1; stretch < stretches; ++stretch) {
    for (size_t i = 0; i < each; ++i) sums[i] += sums[stretch * each + i];
    squares += stretch_squares[stretch];
  }
  const double bias = SumScores::bias_for(length), step = bias / 1.5 * 0x1p-52;
  for (size_t half = 0; half < halves; ++half) {
    uint64_t steps = -length * bits_of(bias);
    for (size_t turn = 0; turn < turns; ++turn) steps += *sums++;
    const double sum = static_cast<int64_t>(steps) * step;
    total += sum, squared_sums += sum * sum;
  }
  const double mean = total / sorted.count, among = squared_sums / length, within = squares - among;
  const double between = max(among - total * mean, 0.0) / length / (halves - 1);
  return {halves, length, mean, within > 0.01 * squares ? within / sorted.count : kNaN, between};
}

}  // namespace mixwell::MIXWELL_ISA
