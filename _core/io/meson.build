wide_sources += files('rows.cpp')
plain_sources += files('number.cpp', 'r_objects.cpp')

from_chars_probe = '''
#include <charconv>
int main(int, char** words) { double x; return *std::from_chars(*words, *words + 1, x).ptr; }
'''
if cpp.links(from_chars_probe, name: 'std::from_chars(double)', args: '-std=c++17')
  core_args += '-DMIXWELL_HAS_FROM_CHARS'
endif
