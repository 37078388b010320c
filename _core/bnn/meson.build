kernel_sources += files('pieces.cpp', 'predictive.cpp')
