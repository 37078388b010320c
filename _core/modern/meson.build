kernel_sources += files(
  'cross_validation.cpp',
  'distances.cpp',
  'ecdf_bands.cpp',
  'ecdf_counts.cpp',
  'local_curve.cpp',
  'nested.cpp',
  'orthants.cpp',
  'pieces.cpp',
  'predictive.cpp',
)
