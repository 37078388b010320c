kernel_sources += files(
  'correlation.cpp',
  'local_curve.cpp',
  'nested.cpp',
  'pareto.cpp',
  'ranked.cpp',
  'statistics.cpp',
  'variable.cpp',
)
