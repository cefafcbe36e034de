cmake_minimum_required(VERSION 4.4)
project(Matchbench VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Find out why a subscription does or does not fire")

# Cross builds for Windows use conda-forge's MinGW, whose newest version is 15.
set(min_gcc_version 16)
if(MINGW)
  set(min_gcc_version 15)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS min_gcc_version)
  message(FATAL_ERROR "Matchbench requires GCC ${min_gcc_version} or later, but ${CMAKE_CXX_COMPILER} is GCC "
                      "${CMAKE_CXX_COMPILER_VERSION}. Set CXX to a newer compiler and delete ${PROJECT_BINARY_DIR}.")
endif()

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

option(MATCHBENCH_WINDOW "Build the window as well as the command line" ON)
option(MATCHBENCH_TESTS "Build the tests and benchmarks" ON)
option(MATCHBENCH_PINNED_LIBRARIES "Download and build the libraries other than Qt" OFF)
option(MATCHBENCH_FUZZ "Build the libFuzzer harnesses; needs the fuzz preset's compiler and flags" OFF)
option(MATCHBENCH_WERROR "Treat compiler warnings as errors" OFF)

find_program(CCACHE_PROGRAM ccache)
if(CCACHE_PROGRAM AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Without these settings, ccache does not cache a source that uses a precompiled header.
  set(CMAKE_CXX_COMPILER_LAUNCHER
      ${CMAKE_COMMAND} -E env CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE_PROGRAM})
endif()
# Parsing these is about a third of the compile time. The lint preset does without, and so checks the includes.
set(precompiled_headers <algorithm> <chrono> <expected> <format> <functional> <map> <memory> <mutex> <ranges>
                        <set> <stop_token> <thread> <variant> <QFileInfo> <QString>)
# GCC's garbage collector otherwise runs often enough to slow compilation by about 15%.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=ggc-min-heapsize=786432>)

# Aggregates are often given only their leading members; the rest are meant to be empty.
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers
                    $<$<BOOL:${MATCHBENCH_WERROR}>:-Werror>)
add_compile_definitions(MATCHBENCH_VERSION="${PROJECT_VERSION}")

if(LINUX AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # std::format calls float conversions that Debian 12's libgcc_s lacks. The unwinder stays shared with Qt.
  string(APPEND CMAKE_CXX_STANDARD_LIBRARIES " -lgcc")
endif()
if(MINGW)
  # As on the other systems; rules and messages nest as deep as the limits allow.
  add_link_options(LINKER:--stack,8388608)
endif()

# CI must build every feature. A pinned build has only the libraries that it downloads.
function(skip_optional_feature feature library)
  if(MATCHBENCH_WERROR AND NOT MATCHBENCH_PINNED_LIBRARIES)
    message(FATAL_ERROR "${feature} needs ${library}, which was not found. MATCHBENCH_WERROR requires it.")
  endif()
  message(NOTICE "${feature} is not built: ${library} was not found.")
endfunction()

find_package(Qt6 6.4 REQUIRED COMPONENTS Core Network)
if(MATCHBENCH_PINNED_LIBRARIES)
  include(installer/pinned_libraries.cmake)
else()
  include(core/system_libraries.cmake)
endif()

add_subdirectory(core)
if(MATCHBENCH_WINDOW)
  find_package(Qt6 REQUIRED COMPONENTS Widgets)
  add_subdirectory(ui)
endif()
add_subdirectory(app)
add_subdirectory(installer)
if(MATCHBENCH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
