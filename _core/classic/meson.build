kernel_sources += files(
  'autoregression.cpp',
  'batches.cpp',
  'gelman_rubin.cpp',
  'hellinger.cpp',
  'mixture.cpp',
  'raftery_lewis.cpp',
  'spectrum.cpp',
  'stationarity.cpp',
  'warmup.cpp',
)
