wide_sources += files('loo.cpp', 'smoother.cpp', 'weighted.cpp')
