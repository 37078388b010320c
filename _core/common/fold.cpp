#include "common/fold.hpp"

#include "common/distances.hpp"
#include "common/octet.hpp"
#include "common/sorting_network.hpp"
#include "runtime/parallel.hpp"

namespace mixwell::MIXWELL_ISA {
namespace {

// Fewer draws between two shared keys are quicker ranked by their distances too.
constexpr size_t kMinRanksByKey = 4;
constexpr int kBlockBits = 12;
constexpr size_t kBlockSize = 1 << kBlockBits;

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

// Gives `sink` the score of each draw, or tie, whose first rank lies from `begin` to `end` - 1.
// Draws that share a key are ranked by their exact distances.
template <class Sink>
void rank_by_distance(const Distances distances, const NormalScores& table, size_t begin,
                      size_t end, Buffer<int32_t>& scratch, Sink&& sink) {
  int32_t* keys = scratch.reserve(network_size(min(end - begin, kBlockSize)));
  const int tag_bits = sink.tag_bits();
  Nearest taken = distances.none();
  if (begin > 0) taken = distances.within(distances.reach(distances.widened(taken, begin)));
  while (taken.count() < end) {
    const size_t first = taken.count(), count = min(end - first, kBlockSize);
    const Nearest before = taken, after = distances.widened(before, first + count);
    merge_keys(
        distances, before, after, [&](size_t i, size_t at) { return sink.tag_of(i, at); }, tag_bits,
        keys);
    const auto tag_at = [=](size_t rank) { return keys[rank - first] & ((1 << tag_bits) - 1); };

    // The last draw counts as sharing its key, since it may be tied with draws of the next block.
    for (size_t past = 0, runs = 0; past < count;) {
      const size_t shared = find_shared_key(keys, past, count, tag_bits);
      if (shared >= past + kMinRanksByKey) {
        sink.take_ranks(first + past, shared - past, tag_at, before, after);
        taken = distances.widened(taken, first + shared);
      }
      for (past = shared + 1; past < count && (keys[past] ^ keys[shared]) >> tag_bits == 0;) ++past;
      const bool has_many_ties = NormalScores::are_many(++runs, past);
      if (has_many_ties) past = count;
      while (taken.count() < first + past) {
        if (has_many_ties) {
          const size_t batch = min(first + count - taken.count(), NormalScores::kTieBatch);
          taken = take_many_ties(distances, table, taken, batch, sink);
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

struct WriteScores {
  const NormalScores& table;
  const uint32_t* order;
  double* scores;

  int tag_bits() const { return kBlockBits; }
  uint32_t tag_of(size_t place, size_t) const { return place; }

  template <class PositionOf, class ScoreOf>
  void take(size_t count, PositionOf position_of, ScoreOf score_of) const {
    for (size_t i = 0; i < count; ++i) scores[order[position_of(i)]] = score_of(i);
  }

  template <class TagAt>
  void take_ranks(size_t first, size_t count, TagAt place_at, Nearest before, Nearest after) const {
    const auto index_of = [=, order = order](size_t rank) {
      const size_t position = after.begin + place_at(rank);
      return order[position + (position < before.begin ? 0 : before.count())];
    };
    table.scatter(first, first + count, index_of, scores);
  }
};

// Adds up the scores of each half chain, and then the squares of all, a batch at a time.
class SumScores {
 public:
  // Beyond this, writing the scores down is quicker.
  static constexpr size_t kMaxHalves = 16, kSums = kMaxHalves + 1;

  SumScores(const NormalScores& table, const Sorted& sorted, size_t draws, double* sums)
      : table_(table),
        order_(sorted.order),
        halves_(sorted.count / (draws / 2)),
        halves_per_draw_(2.0 / draws),
        sums_(sums) {}

  int tag_bits() const { return ceil_log2(kMaxHalves); }
  int32_t tag_of(size_t, size_t position) const {
    return (static_cast<int32_t>(order_[position]) + 0.25) * halves_per_draw_;
  }

  template <class PositionOf, class ScoreOf>
  void take(size_t count, PositionOf position_of, ScoreOf score_of) {
    append(count,
           [=](size_t begin, size_t end, double* __restrict scores, double* __restrict tags) {
             for (size_t i = begin; i < end; ++i)
               *scores++ = score_of(i), *tags++ = tag_of(0, position_of(i));
           });
  }

  template <class TagAt>
  void take_ranks(size_t first, size_t count, TagAt half_at, Nearest, Nearest) {
    append(count, [=](size_t begin, size_t end, double* scores, double* __restrict tags) {
      table_.copy(first + begin, first + end, scores);
      for (size_t i = begin; i < end; ++i) *tags++ = half_at(first + i);
    });
  }

  void flush() {
    store_octet(scores_ + held_, Octet{}), store_octet(tags_ + held_, Octet{});
    const size_t count = round_up(held_, kOctet);
    for (int first = 0; first < static_cast<int>(halves_); first += 4) {
      Octet totals[4] = {};
      for (size_t i = 0; i < count; i += kOctet) {
        const Octet score = load_octet(scores_ + i), tag = load_octet(tags_ + i);
#pragma GCC unroll 4
        for (int half = 0; half < 4; ++half) {
          const double wanted = first + half;
          totals[half] = totals[half] + Octet::of([&](size_t part) {
                           return tag.parts[part] == wanted ? score.parts[part] : Doubles{};
                         });
        }
      }
      for (int half = 0; half < 4; ++half) sums_[first + half] += sum_lanes(totals[half]);
    }
    sums_[kMaxHalves] += sum_octets(
        count, [&](size_t i, auto) { return load_octet(scores_ + i) * load_octet(scores_ + i); });
    held_ = 0;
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
  size_t halves_;
  double halves_per_draw_;
  double* sums_;
  size_t held_ = 0;
  alignas(64) double scores_[kBatch + kOctet], tags_[kBatch + kOctet];
};

}  // namespace

void Folder::assign(const Sorted& sorted, double centre, const NormalScores& table,
                    double* scores) {
  in_stretches(sorted.count, [&](size_t begin, size_t end) {
    Buffer<int32_t> own_keys;
    rank_by_distance(Distances(sorted, centre), table, begin, end, begin == 0 ? keys_ : own_keys,
                     WriteScores{table, sorted.order, scores});
  });
}

ChainMoments Folder::moments(const Sorted& sorted, double centre, const NormalScores& table,
                             size_t draws) {
  const size_t length = draws / 2, halves = sorted.count / length;
  if (halves > SumScores::kMaxHalves) return {halves, length, kNaN, kNaN, kNaN};
  constexpr size_t kSums = SumScores::kSums;
  const size_t all_sums = divide_up(sorted.count, kStretchSize) * kSums;
  double* sums = sums_.reserve(all_sums);
  std::memset(sums, 0, all_sums * sizeof(double));
  in_stretches(sorted.count, [&](size_t begin, size_t end) {
    Buffer<int32_t> own_keys;
    SumScores sink(table, sorted, draws, sums + begin / kStretchSize * kSums);
    rank_by_distance(Distances(sorted, centre), table, begin, end, begin == 0 ? keys_ : own_keys,
                     sink);
    sink.flush();
  });

  for (size_t i = kSums; i < all_sums; ++i) sums[i % kSums] += sums[i];
  const double squares = sums[SumScores::kMaxHalves];
  double total = 0, squared_sums = 0;
  for (size_t i = 0; i < halves; ++i) total += sums[i], squared_sums += sums[i] * sums[i];
  const double mean = total / sorted.count, among = squared_sums / length, within = squares - among;
  const double between = max(among - total * mean, 0.0) / length / (halves - 1);
  return {halves, length, mean, within > 0.01 * squares ? within / sorted.count : kNaN, between};
}

}  // namespace mixwell::MIXWELL_ISA
