kernel_sources += files(
  'autoregression.cpp',
  'batches.cpp',
  'density.cpp',
  'gelman_rubin.cpp',
  'mixture.cpp',
  'raftery_lewis.cpp',
  'spectrum.cpp',
  'stationarity.cpp',
  'warmup.cpp',
)
