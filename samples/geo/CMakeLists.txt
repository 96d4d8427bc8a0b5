cmake_minimum_required(VERSION 3.13)
project(geo C)

add_library(geo SHARED geo.c)
set_target_properties(geo PROPERTIES C_STANDARD 90 C_VISIBILITY_PRESET hidden)

# The layer, which "calltap wrap --source-only --optional" has written into trace/.
target_sources(geo PRIVATE trace/geo_trace.c)
target_compile_options(geo PRIVATE "SHELL:-include \"${CMAKE_CURRENT_SOURCE_DIR}/trace/geo_rename.h\"")

add_executable(use use.c)
target_link_libraries(use geo)
