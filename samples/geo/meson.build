project('geo', 'c', default_options: ['c_std=c89'])

# The layer, which "calltap wrap --source-only --optional" has written into trace/.
geo = library('geo', 'geo.c', 'trace/geo_trace.c',
  c_args: ['-include', meson.current_source_dir() / 'trace/geo_rename.h'],
  gnu_symbol_visibility: 'hidden')

executable('use', 'use.c', link_with: geo)
