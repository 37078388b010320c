wide_sources += files('directions.cpp', 'echo.cpp', 'joint.cpp')
