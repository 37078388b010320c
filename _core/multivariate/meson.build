kernel_sources += files('orthants.cpp')
