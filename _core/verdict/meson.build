kernel_sources += files('directions.cpp', 'joint.cpp')
