// Reads any spelling of a number, correctly rounded and whatever the process's locale.
#pragma once

namespace mixwell {

// False unless all of [begin, end) is a number, a spelling of NaN or infinity, NA, true or false.
bool parse_number(const char* begin, const char* end, char decimal_mark, double& value);

// What `parse_number` does where the standard library has no from_chars(double).
bool parse_number_with_strtod(const char* begin, const char* end, char decimal_mark, double& value);

}  // namespace mixwell
