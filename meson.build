project(
  'mixwell', 'cpp', 'cython',
  version: '0.3.0',
  license: 'MIT',
  meson_version: '>=1.11',
  # Free-threaded Python has no limited API, so only the wheels that ask for it get it.
  default_options: ['cpp_std=c++17', 'buildtype=release', 'python.allow_limited_api=false'],
)

py = import('python').find_installation(pure: false)

subdir('_core')
install_subdir('src/mixwell', install_dir: py.get_install_dir(), exclude_directories: ['__pycache__'])
py.install_sources('src/_mixwell_launcher.py')
foreach fit : ['eight_schools', 'eight_schools_centered']
  install_subdir('examples' / fit, install_dir: py.get_install_dir() / 'mixwell' / '_examples')
endforeach
