// Reads any spelling of a number, correctly rounded and whatever the process's locale.
#pragma once

namespace mixwell {

// False unless all of [begin, end) is a number, a spelling of NaN or infinity, NA, true or false.
bool parse_number(const char* begin, const char* end, char decimal_mark, double& value);

}  // namespace mixwell
