kernel_sources += files(
  'correlation.cpp',
  'pareto.cpp',
  'ranked.cpp',
  'statistics.cpp',
  'variable.cpp',
)
