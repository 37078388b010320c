#include "io/number.hpp"

#include <locale.h>
#include <stdlib.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

#include <algorithm>
#include <charconv>
#include <limits>
#include <new>
#include <string_view>

namespace mixwell {
namespace {

// A double written out in full has at most 1,077 characters.
constexpr size_t kMaxLength = 1100;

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

bool digits_with_strtod(const char* begin, const char* end, double& value) {
  static const locale_t c_locale = newlocale(LC_ALL_MASK, "C", nullptr);
  if (!c_locale) throw std::bad_alloc();
  // strtod would also take hexadecimal.
  if (std::any_of(begin, end, [](char symbol) { return (symbol | 0x20) == 'x'; })) return false;
  char terminated[kMaxLength + 1];
  *std::copy(begin, end, terminated) = '\0';
  char* stop;
  value = strtod_l(terminated, &stop, c_locale);
  return stop - terminated == end - begin;
}

bool digits_with_best_method(const char* begin, const char* end, double& value) {
#ifdef MIXWELL_HAS_FROM_CHARS
  const auto [stop, error] = std::from_chars(begin, end, value);
  // Unlike from_chars, strtod rounds what is out of range to zero or infinity.
  if (error != std::errc::result_out_of_range) return error == std::errc{} && stop == end;
#endif
  return digits_with_strtod(begin, end, value);
}

template <bool parse_digits(const char*, const char*, double&)>
bool parse_signed(const char* begin, const char* end, char decimal_mark, double& value) {
  if (begin == end) return false;
  const bool negative = *begin == '-', has_sign = negative || *begin == '+';
  begin += has_sign;
  const size_t length = end - begin;
  if (length == 0 || length > kMaxLength) return false;

  bool parsed;
  if (!is_digit(*begin) && *begin != decimal_mark) {
    parsed = parse_word({begin, length}, has_sign, value);
  } else if (decimal_mark == '.') {
    parsed = parse_digits(begin, end, value);
  } else {
    // Beside decimal commas, a point would separate thousands.
    char pointed[kMaxLength];
    std::replace_copy(begin, end, pointed, decimal_mark, '.');
    parsed = std::find(begin, end, '.') == end && parse_digits(pointed, pointed + length, value);
  }
  if (parsed && negative) value = -value;
  return parsed;
}

}  // namespace

bool parse_number(const char* begin, const char* end, char decimal_mark, double& value) {
  return parse_signed<digits_with_best_method>(begin, end, decimal_mark, value);
}

bool parse_number_with_strtod(const char* begin, const char* end, char decimal_mark,
                              double& value) {
  return parse_signed<digits_with_strtod>(begin, end, decimal_mark, value);
}

}  // namespace mixwell
