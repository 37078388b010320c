#include "io/number.hpp"

#include <algorithm>
#include <limits>
#include <string_view>

#include "vendor/fast_float/fast_float.h"

namespace mixwell {
namespace {

bool is_digit(char symbol) { return symbol >= '0' && symbol <= '9'; }

bool spells(std::string_view text, std::string_view lower_case) {
  return std::equal(text.begin(), text.end(), lower_case.begin(), lower_case.end(),
                    [](char found, char wanted) { return (found | 0x20) == wanted; });
}

bool parse_word(std::string_view word, bool has_sign, double& value) {
  if (spells(word, "nan") || (!has_sign && spells(word, "na"))) {
    value = std::numeric_limits<double>::quiet_NaN();
  } else if (spells(word, "inf") || spells(word, "infinity")) {
    value = std::numeric_limits<double>::infinity();
  } else if (!has_sign && (spells(word, "true") || spells(word, "false"))) {
    value = spells(word, "true");
  } else {
    return false;
  }
  return true;
}

bool parse_digits(const char* begin, const char* end, char decimal_mark, double& value) {
  const fast_float::parse_options options(fast_float::chars_format::general, decimal_mark);
  const auto [stop, error] = fast_float::from_chars_advanced(begin, end, value, options);
  // A number that is out of range has been rounded to zero or infinity.
  return stop == end && error != std::errc::invalid_argument;
}

}  // namespace

bool parse_number(const char* begin, const char* end, char decimal_mark, double& value) {
  if (begin == end) return false;
  const bool negative = *begin == '-', has_sign = negative || *begin == '+';
  begin += has_sign;
  if (begin == end) return false;
  const bool parsed = is_digit(*begin) || *begin == decimal_mark
                          ? parse_digits(begin, end, decimal_mark, value)
                          : parse_word({begin, static_cast<size_t>(end - begin)}, has_sign, value);
  if (parsed && negative) value = -value;
  return parsed;
}

}  // namespace mixwell
