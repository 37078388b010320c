wide_sources += files(
  'autocovariance.cpp',
  'chains.cpp',
  'fft.cpp',
  'fold.cpp',
  'gather.cpp',
  'indicator.cpp',
  'local_rhat.cpp',
  'range.cpp',
  'ranks.cpp',
  'sort.cpp',
  'sorting_network.cpp',
)
