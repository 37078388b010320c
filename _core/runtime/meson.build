plain_sources += files('dispatch.cpp', 'memory.cpp', 'parallel.cpp')
