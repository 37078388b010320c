// The table of functions that mixwell.h describes.
#pragma once

#include "mixwell.h"

namespace mixwell {

extern const mixwell_api kApi;

}  // namespace mixwell
