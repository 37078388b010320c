// Finds where each object lies in a stream of R's serialisation, as laid out in "R Internals",
// section 1.8. It copies no values, runs no code, and does not recurse.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace mixwell {

constexpr int32_t kNoObject = -1;

struct RObject {
  int32_t type;  // R's own code, such as 14 for a vector of doubles.
  // The list, environment or owner of attributes that holds it. A pairlist's cells are its
  // children, as are an environment's variables. Whatever lies within code has no parent.
  int32_t parent;
  int32_t tag;  // The symbol that names it in its parent.
  int32_t is_attribute;
  // The bytes of a vector or of a symbol's name. For a reference, `start` is its object's index.
  int64_t start, size;
};

enum class RScan { kNeedsMore, kDone, kUnknownType, kMalformed, kTooDeep, kTooMany };

class RScanner {
 public:
  // No step reads more than this. The caller pads the end of the stream with as many bytes.
  static constexpr size_t kStepBytes = 16;

  RScanner(int64_t start, size_t max_depth, size_t max_objects);

  // Takes the bytes from `position()` on. Object 0 is a list of what the stream holds.
  RScan scan(const uint8_t* bytes, size_t size);

  int64_t position() const { return position_; }
  const std::vector<RObject>& objects() const { return objects_; }

 private:
  enum class Step { kItem, kCell, kTag, kString, kEndOfStrings, kConstantCount, kConstant };

  struct Place {
    int32_t parent = kNoObject;
    bool is_attribute = false;
  };

  struct Task {
    Step step;
    Place place;
    int64_t count;
  };

  void expect(Step step, Place place, int64_t count = 1);
  void expect_unkept(Step step, int64_t count = 1) { expect(step, Place{}, count); }
  void run(Step step, Place place);
  void item(uint32_t flags, Place place);
  void cell(uint32_t flags, Place place);
  void tag(uint32_t flags);
  void constant();
  void contents(int type, int32_t object);
  int32_t symbol_or_reference(uint32_t flags);
  int32_t add(int type, Place place, bool is_referable = false);
  int64_t string_size();
  int64_t length();
  int32_t integer();
  void pass_over(int64_t size, int32_t object);

  std::vector<Task> tasks_;  // What the stream must hold next, last first.
  std::vector<RObject> objects_;
  std::vector<int32_t> referable_;
  const size_t max_depth_, max_objects_;
  const uint8_t* window_ = nullptr;
  int64_t window_start_ = 0, position_;
  int32_t next_tag_ = kNoObject;
  RScan state_ = RScan::kNeedsMore;
};

}  // namespace mixwell
