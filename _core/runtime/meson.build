plain_sources += files('dispatch.cpp', 'parallel.cpp')
