kernel_sources += files('ecdf_bands.cpp', 'ecdf_counts.cpp')
