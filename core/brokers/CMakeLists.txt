# Each directory is one protocol's client: a module that the programs load on first use. A module links neither Qt
# nor matchbench_core, so a missing client library disables one protocol and nothing else.
set(module_directory ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/modules)
find_package(Threads REQUIRED)
add_custom_target(broker-modules)
if(MATCHBENCH_PINNED_LIBRARIES)
  # The client libraries are not pinned, and a package must not depend on the build machine's copies.
  message(NOTICE "The broker modules are not built with MATCHBENCH_PINNED_LIBRARIES.")
  return()
endif()

# find_client_library(NAME HEADER LIBRARY [PREFIX...]): defines the target client::NAME if both files exist.
function(find_client_library name header library)
  find_path(${name}_INCLUDE_DIR ${header} HINTS ${ARGN} PATH_SUFFIXES include)
  find_library(${name}_LIBRARY ${library} HINTS ${ARGN} PATH_SUFFIXES lib)
  if(${name}_INCLUDE_DIR AND ${name}_LIBRARY)
    add_library(client::${name} UNKNOWN IMPORTED GLOBAL)
    set_target_properties(client::${name} PROPERTIES IMPORTED_LOCATION ${${name}_LIBRARY}
                          INTERFACE_INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIR})
  endif()
endfunction()

# add_broker_module(NAME LIBRARY_TARGET...)
function(add_broker_module name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  foreach(library IN LISTS ARGN)
    if(NOT TARGET ${library})
      skip_optional_feature("The ${name} module" ${library})
      return()
    endif()
  endforeach()
  set(target matchbench-${name})
  add_library(${target} MODULE ${sources})
  set_target_properties(${target} PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${module_directory} UNITY_BUILD ON
                        CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${target} PRIVATE Threads::Threads ${ARGN})
  # A call into matchbench_core or Qt must fail when linking, not when loading. A sanitizer's symbols are in the
  # program, so only a release can check this.
  target_link_options(${target} PRIVATE $<$<AND:$<PLATFORM_ID:Linux>,$<CONFIG:Release>>:LINKER:--no-undefined>)
  add_dependencies(broker-modules ${target})
  set_property(TARGET broker-modules APPEND PROPERTY MODULE_TARGETS ${target})
endfunction()

find_package(OpenSSL QUIET)
find_client_library(mosquitto mosquitto.h mosquitto)
find_client_library(nats nats/nats.h nats)
find_client_library(rdkafka librdkafka/rdkafka.h rdkafka)
find_client_library(hiredis hiredis/hiredis.h hiredis)

# ./dev installs libzenohc in a conda prefix, which also has a libstdc++ and a libgcc_s. The module links a copy in
# its own directory, which keeps that prefix out of every search path.
cmake_path(SET zenoh_prefix NORMALIZE "$ENV{MATCHBENCH_ZENOH_LIBRARY}/../..")
if("$ENV{MATCHBENCH_ZENOH_LIBRARY}" STREQUAL "")
  set(zenoh_prefix ${PROJECT_SOURCE_DIR}/build/zenohc)
endif()
find_client_library(zenohc zenoh.h zenohc ${zenoh_prefix})
if(TARGET client::zenohc AND LINUX)
  file(MAKE_DIRECTORY ${module_directory})
  configure_file(${zenohc_LIBRARY} ${module_directory}/libzenohc.so COPYONLY)
  set_target_properties(client::zenohc PROPERTIES IMPORTED_LOCATION ${module_directory}/libzenohc.so)
endif()

add_broker_module(mqtt client::mosquitto OpenSSL::SSL)
add_broker_module(nats client::nats OpenSSL::SSL)
add_broker_module(kafka client::rdkafka)
add_broker_module(zenoh client::zenohc)
add_broker_module(redis client::hiredis OpenSSL::SSL)
