cpp = meson.get_compiler('cpp')
if cpp.get_argument_syntax() != 'gcc'
  error('mixwell needs GCC or Clang: its kernels use their vector extensions')
endif

# Each folder adds to these. Kernels are compiled once per instruction set, plain sources once.
# Only the wide kernels gain enough from AVX-512 to be compiled for it too.
kernel_sources = []
wide_sources = []
plain_sources = []
# Fused multiply-adds would make results differ between instruction sets.
core_args = ['-ffp-contract=off', '-fno-math-errno', '-Wno-psabi']
if host_machine.cpu_family() == 'aarch64' and cpp.get_id() == 'gcc'
  # As on x86. Reordering before registers are assigned pushes running sums onto the stack.
  core_args += '-fno-schedule-insns'
endif

subdir('runtime')
subdir('common')
subdir('diagnostics')
subdir('classic')
subdir('multivariate')
subdir('bnn')
subdir('ecdf')
subdir('cv')
subdir('discrete')
subdir('monitor')
subdir('importance')
subdir('verdict')
subdir('io')
subdir('c_interface')
subdir('predict')

instruction_sets = {'portable': []}
if host_machine.cpu_family() == 'x86_64'
  avx2 = ['-mavx2', '-mbmi', '-mbmi2', '-mpopcnt']
  avx512 = ['-mavx512f', '-mavx512bw', '-mavx512dq', '-mavx512vl', '-mavx512vpopcntdq']
  instruction_sets += {'avx2': avx2, 'avx512': avx2 + avx512 + '-mprefer-vector-width=512'}
  core_args += '-DMIXWELL_HAS_AVX2'
endif

libraries = []
foreach name, flags : instruction_sets
  libraries += static_library(
    name, wide_sources + (name == 'avx512' ? [] : kernel_sources),
    cpp_args: core_args + flags + ['-DMIXWELL_ISA=' + name, '-Wextra'],
    gnu_symbol_visibility: 'inlineshidden',
    pic: true,
  )
endforeach

public_header = include_directories('../src/mixwell/_include')

plain = static_library(
  'plain', plain_sources,
  cpp_args: core_args + ['-Wextra'],
  include_directories: public_header,
  dependencies: dependency('threads'),
  gnu_symbol_visibility: 'inlineshidden',
  pic: true,
)

# The linker keeps the first copy of a shared template, so the portable code comes first.
py.extension_module(
  '_core', '_core.pyx',
  cpp_args: core_args + ['-O1'],
  include_directories: public_header,
  link_whole: [plain] + libraries,
  dependencies: dependency('threads'),
  override_options: ['cython_language=cpp'],
  limited_api: '3.11',
  install: true,
  subdir: 'mixwell',
)
