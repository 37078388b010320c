// libFuzzer harness for the row parser. Every build of it must agree with a slow reference.
#include "io/rows.hpp"

#include <algorithm>
#include <cmath>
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

// Splits a row naively, at the separator or else at any white space.
std::vector<std::string> cells_of(const std::string& line, char separator) {
  const char* const space = " \t\r";
  std::vector<std::string> cells;
  for (size_t begin = 0; begin <= line.size();) {
    const size_t found =
        separator == ' ' ? line.find_first_of(space, begin) : line.find(separator, begin);
    const size_t end = found == line.npos ? line.size() : found;
    std::string cell = line.substr(begin, end - begin);
    cell.erase(cell.find_last_not_of(space) + 1).erase(0, cell.find_first_not_of(space));
    if (separator != ' ' || !cell.empty()) cells.push_back(cell);
    begin = end + 1;
  }
  return cells;
}

// The C library is the judge of digits, in the C locale. Only words, such as NA, are left to ours.
bool parse_with_strtod(std::string cell, char mark, double& value) {
  if (cell.find_first_of("0123456789") == cell.npos) {
    return mixwell::parse_number(cell.data(), cell.data() + cell.size(), mark, value);
  }
  if (cell.find_first_not_of(std::string("0123456789eE+-") + mark) != cell.npos) return false;
  std::replace(cell.begin(), cell.end(), mark, '.');
  char* stop;
  value = std::strtod(cell.c_str(), &stop);
  return *stop == '\0';
}

bool strtod_agrees(const std::vector<std::string>& cells, const RowFormat& format,
                   const double* row) {
  if (cells.size() < format.fields) return false;
  for (size_t field = 0; field < cells.size(); ++field) {
    const std::string& cell = cells[field];
    if (field >= format.fields) {
      if (!cell.empty()) return false;
      continue;
    }
    double expected = NAN;
    const bool is_number = parse_with_strtod(cell, format.decimal_mark, expected);
    if (format.slots[field] == mixwell::kText && is_number && !std::isnan(expected)) return false;
    if (format.slots[field] < 0) continue;
    if (cell.empty() ? !std::isnan(row[field]) : !is_number || !same_bits(expected, row[field])) {
      return false;
    }
  }
  return true;
}

void check_against_strtod(const std::string& text, const RowFormat& format, const Parsed& parsed) {
  if (text.find('"') != text.npos) return;
  const std::string padding = std::string(" \t\r") + format.separator;
  size_t row = 0;
  for (size_t start = 0; start < text.size(); start = text.find('\n', start) + 1) {
    const std::string line = text.substr(start, text.find('\n', start) - start);
    if (line.find_first_not_of(padding) == line.npos) continue;
    const double* values = &parsed.values.at(row++ * format.fields);
    require(strtod_agrees(cells_of(line, format.separator), format, values) ||
            (format.separator == '\t' && strtod_agrees(cells_of(line, ' '), format, values)));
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
    const int32_t kinds[] = {mixwell::kFirstLabel - static_cast<int32_t>(odd), mixwell::kUnread,
                             mixwell::kText, mixwell::kText};
    slots[odd] = kinds[data[2] / 64];
  }
  const RowFormat format{slots.size(), slots.data(), separator,
                         separator != ',' && data[0] & 4 ? ',' : '.', (data[0] & 8) != 0};

  // An allocation of exactly this size lets the sanitizer see any read outside the text.
  const std::vector<char> text(data + kSettingBytes, data + size);
  mixwell::use_instruction_set(mixwell::kPortable);
  const Parsed portable = parse(text.data(), text.size(), format, data[3], 1);
  for (int set = mixwell::kPortable; set <= mixwell::best_instruction_set(); ++set) {
    mixwell::use_instruction_set(static_cast<mixwell::InstructionSet>(set));
    const Parsed other = parse(text.data(), text.size(), format, data[3], 2);
    require(other.progress.stop == portable.progress.stop);
    require(other.progress.bytes == portable.progress.bytes);
    require(other.values.size() == portable.values.size());
    for (size_t index = 0; index < other.values.size(); ++index) {
      require(same_bits(other.values[index], portable.values[index]));
    }
  }
  check_against_strtod({text.begin(), text.begin() + portable.progress.bytes}, format, portable);
  return 0;
}
