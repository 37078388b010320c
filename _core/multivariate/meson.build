kernel_sources += files('orthants.cpp', 'stein_moments.cpp', 'stein_sample.cpp')
wide_sources += files('stein_discrepancy.cpp')
