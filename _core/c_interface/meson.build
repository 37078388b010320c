plain_sources += files('table.cpp')
