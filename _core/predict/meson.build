kernel_sources += files('tape.cpp')
