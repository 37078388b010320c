kernel_sources += files('cross_validation.cpp')
