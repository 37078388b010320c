kernel_sources += files('tape.cpp')
plain_sources += files('plan.cpp')
