kernel_sources += files('gather.cpp')
