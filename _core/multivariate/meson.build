kernel_sources += files('orthants.cpp', 'stein_moments.cpp')
wide_sources += files('stein_discrepancy.cpp')
