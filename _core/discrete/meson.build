kernel_sources += files('distances.cpp')
