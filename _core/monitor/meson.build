kernel_sources += files('monitor.cpp')
