#include "r_objects.hpp"

namespace mixwell {
namespace {

// R's codes, from Rinternals.h and serialize.c.
enum Type {
  kSymbol = 1,
  kPairlist = 2,
  kClosure = 3,
  kEnvironment = 4,
  kPromise = 5,
  kCall = 6,
  kSpecial = 7,
  kBuiltin = 8,
  kOneString = 9,
  kLogical = 10,
  kInteger = 13,
  kDouble = 14,
  kComplex = 15,
  kStrings = 16,
  kDots = 17,
  kList = 19,
  kExpressions = 20,
  kBytecode = 21,
  kPointer = 22,
  kWeakReference = 23,
  kRaw = 24,
  kS4 = 25,
  kCompactForm = 238,
  kPairlistWithAttributes = 239,
  kCallWithAttributes = 240,
  kBaseEnvironment = 241,
  kEmptyEnvironment = 242,
  kRepeatedCell = 243,
  kFirstOfRepeatedCell = 244,
  kPersistent = 247,
  kPackage = 248,
  kNamespace = 249,
  kBaseNamespace = 250,
  kMissingArgument = 251,
  kUnbound = 252,
  kGlobalEnvironment = 253,
  kNull = 254,
  kReference = 255,
};

constexpr int64_t kMaxLength = int64_t{1} << 48;

int type_of(uint32_t flags) { return flags & 0xFF; }
bool has_attributes(uint32_t flags) { return flags & 0x200; }
bool has_tag(uint32_t flags) { return flags & 0x400; }

bool is_symbol_or_reference(uint32_t flags) {
  return type_of(flags) == kSymbol || type_of(flags) == kReference;
}

}  // namespace

RScanner::RScanner(int64_t start, size_t max_depth, size_t max_objects)
    : max_depth_(max_depth), max_objects_(max_objects), position_(start) {
  // A list of the one object that the stream holds.
  objects_.push_back({kList, kNoObject, kNoObject, false, start, 0});
  expect(Step::kItem, Place{0, false});
}

RScan RScanner::scan(const uint8_t* bytes, size_t size) {
  window_ = bytes;
  window_start_ = position_;
  while (state_ == RScan::kNeedsMore && position_ - window_start_ + kStepBytes <= size) {
    const Task task = tasks_.back();
    if (--tasks_.back().count == 0) tasks_.pop_back();
    run(task.step, task.place);
    if (state_ != RScan::kNeedsMore) break;
    if (tasks_.empty()) state_ = RScan::kDone;
    if (tasks_.size() > max_depth_) state_ = RScan::kTooDeep;
    if (objects_.size() > max_objects_) state_ = RScan::kTooMany;
  }
  return state_;
}

void RScanner::expect(Step step, Place place, int64_t count) {
  if (count < 0) state_ = RScan::kMalformed;
  if (count > 0) tasks_.push_back({step, place, count});
}

void RScanner::run(Step step, Place place) {
  switch (step) {
    case Step::kItem:
      return item(integer(), place);
    case Step::kCell:
      return cell(integer(), place);
    case Step::kTag:
      return tag(integer());
    case Step::kString:
      return pass_over(string_size(), kNoObject);
    case Step::kEndOfStrings:
      objects_[place.parent].size = position_ - objects_[place.parent].start;
      return;
    case Step::kConstantCount:
      return expect_unkept(Step::kConstant, integer());
    case Step::kConstant:
      return constant();
  }
}

void RScanner::item(uint32_t flags, Place place) {
  const int type = type_of(flags);
  if (is_symbol_or_reference(flags)) {
    const int32_t reference = add(kReference, place), target = symbol_or_reference(flags);
    if (reference != kNoObject) objects_[reference].start = target;
    return;
  }
  const bool is_referable = type == kEnvironment || type == kPointer || type == kWeakReference ||
                            (type >= kPersistent && type <= kNamespace);
  const int32_t object = add(type, place, is_referable);
  const Place inside{object, false}, attributes{object, true};
  switch (type) {
    case kNull:
    case kBaseEnvironment:
    case kEmptyEnvironment:
    case kGlobalEnvironment:
    case kBaseNamespace:
    case kMissingArgument:
    case kUnbound:
      return;
    case kPersistent:
    case kPackage:
    case kNamespace:
      position_ += 4;
      return expect_unkept(Step::kString, integer());
    case kEnvironment:
      // It holds a lock, its enclosure, its variables in either of two forms, and attributes.
      position_ += 4;
      expect(Step::kCell, attributes);
      expect(Step::kCell, inside, 2);
      return expect_unkept(Step::kItem);
    case kCompactForm:
      // It holds its class, its state, and attributes.
      expect(Step::kCell, attributes);
      return expect(Step::kItem, inside, 2);
    case kPairlist:
      if (object != kNoObject) return cell(flags, inside);
      [[fallthrough]];
    case kClosure:
    case kPromise:
    case kCall:
    case kDots:
      return expect_unkept(Step::kItem, 2 + has_attributes(flags) + has_tag(flags));
    default:
      expect(Step::kCell, attributes, has_attributes(flags));
      return contents(type, object);
  }
}

void RScanner::contents(int type, int32_t object) {
  switch (type) {
    case kSpecial:
    case kBuiltin:
    case kRaw:
      return pass_over(length(), object);
    case kLogical:
    case kInteger:
      return pass_over(4 * length(), object);
    case kDouble:
      return pass_over(8 * length(), object);
    case kComplex:
      return pass_over(16 * length(), object);
    case kOneString:
      // Its flags were read as an item's.
      position_ -= 4;
      return pass_over(string_size(), object);
    case kStrings: {
      const int64_t count = length();
      pass_over(0, object);
      expect(Step::kEndOfStrings, Place{object, false}, object != kNoObject);
      return expect_unkept(Step::kString, count);
    }
    case kList:
    case kExpressions:
      return expect(Step::kItem, Place{object, false}, length());
    case kBytecode:
      position_ += 4;
      expect_unkept(Step::kConstantCount);
      return expect_unkept(Step::kItem);
    case kPointer:
      return expect_unkept(Step::kItem, 2);
    case kWeakReference:
    case kS4:
      return;
    default:
      state_ = RScan::kUnknownType;
  }
}

// Adds the cells of a pairlist to `place`, one by one.
void RScanner::cell(uint32_t flags, Place place) {
  const int type = type_of(flags);
  if (type == kNull) return;
  // A hashed environment keeps its variables in a list of pairlists.
  if (type == kList && !has_attributes(flags)) return expect(Step::kCell, place, length());
  if (type != kPairlist || place.parent == kNoObject) return item(flags, place);
  expect(Step::kCell, place);
  expect(Step::kItem, place);
  expect_unkept(Step::kTag, has_tag(flags));
  expect_unkept(Step::kItem, has_attributes(flags));
}

void RScanner::tag(uint32_t flags) {
  if (!is_symbol_or_reference(flags)) return item(flags, Place{});
  next_tag_ = symbol_or_reference(flags);
}

// Bytecode's constants spell calls in a way of their own, in which cells can be shared.
void RScanner::constant() {
  int32_t type = integer();
  if (type == kRepeatedCell || type == kFirstOfRepeatedCell) {
    position_ += 4;
    if (type == kRepeatedCell) return;
    type = integer();
  }
  const bool has_own_attributes = type == kCallWithAttributes || type == kPairlistWithAttributes;
  if (type == kBytecode) expect_unkept(Step::kConstantCount);
  if (has_own_attributes || type == kCall || type == kPairlist) expect_unkept(Step::kConstant, 2);
  expect_unkept(Step::kItem, 1 + has_own_attributes);
}

int32_t RScanner::symbol_or_reference(uint32_t flags) {
  if (type_of(flags) == kSymbol) {
    const int32_t symbol = add(kSymbol, Place{}, true);
    pass_over(string_size(), symbol);
    return symbol;
  }
  const uint32_t number = flags >> 8 ? flags >> 8 : static_cast<uint32_t>(integer());
  if (number >= 1 && number <= referable_.size()) return referable_[number - 1];
  state_ = RScan::kMalformed;
  return kNoObject;
}

// What can be referred to is kept even within code, since a later reference may not be in code.
int32_t RScanner::add(int type, Place place, bool is_referable) {
  if (place.parent == kNoObject && !is_referable) return kNoObject;
  const auto object = static_cast<int32_t>(objects_.size());
  objects_.push_back({type, place.parent, next_tag_, place.is_attribute, position_, 0});
  next_tag_ = kNoObject;
  if (is_referable) referable_.push_back(object);
  return object;
}

// A missing string has the length -1, and no bytes.
int64_t RScanner::string_size() {
  const uint32_t flags = integer();
  const int32_t size = integer();
  if (type_of(flags) != kOneString || size < -1) state_ = RScan::kMalformed;
  return size < 0 ? 0 : size;
}

// A length of -1 announces a long one, in two halves.
int64_t RScanner::length() {
  const int32_t brief = integer();
  if (brief >= 0) return brief;
  const uint64_t high = static_cast<uint32_t>(integer()), low = static_cast<uint32_t>(integer());
  const uint64_t whole = high << 32 | low;
  if (brief == -1 && whole <= kMaxLength) return whole;
  state_ = RScan::kMalformed;
  return 0;
}

int32_t RScanner::integer() {
  const uint8_t* at = window_ + (position_ - window_start_);
  position_ += 4;
  return static_cast<int32_t>(uint32_t{at[0]} << 24 | at[1] << 16 | at[2] << 8 | at[3]);
}

void RScanner::pass_over(int64_t size, int32_t object) {
  if (object != kNoObject) {
    objects_[object].start = position_;
    objects_[object].size = size;
  }
  position_ += size;
}

}  // namespace mixwell
