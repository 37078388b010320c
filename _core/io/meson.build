wide_sources += files('rows.cpp')
plain_sources += files('number.cpp', 'r_objects.cpp')
