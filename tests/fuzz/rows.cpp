// libFuzzer harness for the row parser. Every build of it must agree with a slow reference.
#include "io/rows.hpp"

#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include "io/number.hpp"

namespace {

using mixwell::RowFormat;
using mixwell::RowProgress;

constexpr size_t kSettingBytes = 4;

void require(bool holds) {
  if (!holds) std::abort();
}

bool same_bits(double a, double b) { return std::memcmp(&a, &b, sizeof a) == 0; }

struct Parsed {
  RowProgress progress;
  std::vector<double> values;
};

Parsed parse(const char* text, size_t size, const RowFormat& format, size_t rows, int threads) {
  Parsed parsed{{}, std::vector<double>(rows * format.fields)};
  const mixwell::RowOutput output{parsed.values.data(), rows, format.fields};
  mixwell::parse_rows(text, size, format, output, threads, parsed.progress);
  require(parsed.progress.bytes <= size && parsed.progress.rows <= rows);
  require(parsed.progress.bytes == 0 || text[parsed.progress.bytes - 1] == '\n');
  parsed.values.resize(parsed.progress.rows * format.fields);
  return parsed;
}

// Splits accepted rows naively, and reads each field with strtod.
void check_against_strtod(const std::string& text, const RowFormat& format, const Parsed& parsed) {
  if (format.separator == ' ' || text.find('"') != text.npos) return;
  const std::string padding = std::string(" \t\r") + format.separator;
  size_t row = 0;
  for (size_t start = 0; start < text.size(); start = text.find('\n', start) + 1) {
    const std::string line = text.substr(start, text.find('\n', start) - start);
    if (line.find_first_not_of(padding) == line.npos) continue;
    for (size_t field = 0, begin = 0; field < format.fields; ++field) {
      std::string cell = line.substr(begin, line.find(format.separator, begin) - begin);
      begin += cell.size() + 1;
      cell.erase(cell.find_last_not_of(padding) + 1).erase(0, cell.find_first_not_of(padding));
      if (format.slots[field] < 0 || cell.empty()) continue;
      double expected;
      require(mixwell::parse_number_with_strtod(cell.data(), cell.data() + cell.size(),
                                                format.decimal_mark, expected));
      require(same_bits(expected, parsed.values[row * format.fields + field]));
    }
    ++row;
  }
  require(row == parsed.progress.rows);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size < kSettingBytes) return 0;
  const char separator = ",;\t "[data[0] % 4];
  std::vector<int32_t> slots(1 + data[1] % 40);
  for (size_t field = 0; field < slots.size(); ++field) slots[field] = field;
  if (const size_t odd = data[2] % 64; odd < slots.size()) {
    slots[odd] = data[2] & 64 ? mixwell::kUnread : -2 - static_cast<int32_t>(odd);
  }
  const RowFormat format{slots.size(), slots.data(), separator,
                         separator != ',' && data[0] & 4 ? ',' : '.', (data[0] & 8) != 0};

  // An allocation of exactly this size lets the sanitizer see any read outside the text.
  const std::vector<char> text(data + kSettingBytes, data + size);
  mixwell::enable_avx2(false);
  const Parsed portable = parse(text.data(), text.size(), format, data[3], 1);
  mixwell::enable_avx2(mixwell::avx2_supported());
  const Parsed best = parse(text.data(), text.size(), format, data[3], 2);

  require(best.progress.stop == portable.progress.stop);
  require(best.progress.bytes == portable.progress.bytes);
  require(best.values.size() == portable.values.size());
  for (size_t index = 0; index < best.values.size(); ++index) {
    require(same_bits(best.values[index], portable.values[index]));
  }
  check_against_strtod({text.begin(), text.begin() + best.progress.bytes}, format, best);
  return 0;
}
