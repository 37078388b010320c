// libFuzzer harness for the scanner of R's serialisation.
#include "io/r_objects.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

using mixwell::RObject;
using mixwell::RScan;
using mixwell::RScanner;

// Each piece is a copy, so that the sanitizer sees any read beyond it.
static RScan scan_in_pieces(RScanner& scanner, const uint8_t* data, int64_t size, int64_t piece) {
  RScan state = RScan::kNeedsMore;
  while (state == RScan::kNeedsMore && scanner.position() <= size) {
    const int64_t start = scanner.position(), stop = std::min(size, start + piece);
    std::vector<uint8_t> window(stop - start + (stop == size ? RScanner::kStepBytes : 0));
    std::copy(data + start, data + stop, window.begin());
    state = scanner.scan(window.data(), window.size());
  }
  return state;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const int64_t header = size && data[0] == 'R' ? 28 : 23, end = size;
  RScanner whole(header, 200, 2000), pieces(header, 200, 2000);
  const RScan state = scan_in_pieces(whole, data, end, end);
  const RScan other = scan_in_pieces(pieces, data, end, RScanner::kStepBytes + size % 7);
  if (state != RScan::kDone || whole.position() > end) return 0;
  const auto& objects = whole.objects();
  const int64_t count = objects.size();
  if (other != state || pieces.objects().size() != objects.size() ||
      std::memcmp(objects.data(), pieces.objects().data(), count * sizeof(RObject))) {
    std::abort();
  }
  // Python follows these without checking them.
  for (int64_t index = 0; index < count; ++index) {
    const RObject& object = objects[index];
    const int64_t limit = object.type == 255 ? count - 1 : end;
    if (object.parent >= index || object.tag >= count || object.start < 0 || object.size < 0 ||
        object.start + object.size > limit) {
      std::abort();
    }
  }
  return 0;
}
