wide_sources += files('directions.cpp', 'echo.cpp', 'joint.cpp')
kernel_sources += files('energy.cpp')
