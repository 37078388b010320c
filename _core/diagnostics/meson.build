wide_sources += files(
  'correlation.cpp',
  'extremes.cpp',
  'nested.cpp',
  'pareto.cpp',
  'ranked.cpp',
  'statistics.cpp',
  'variable.cpp',
)
kernel_sources += files('local_curve.cpp')
