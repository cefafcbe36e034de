# Builds every library but Qt from pinned sources, for systems that do not package them. Half of them have no
# CMake build, so all are compiled the same way here. FETCHCONTENT_SOURCE_DIR_<NAME> names a local copy.
include(FetchContent)
enable_language(C)

# Sets NAME_SOURCE_DIR. The subdirectory does not exist, which keeps the library's own build out of ours.
macro(fetch_library name)
  FetchContent_Declare(${name} ${ARGN} SOURCE_SUBDIR no-build)
  FetchContent_MakeAvailable(${name})
  list(APPEND fetched_libraries ${name})
endmacro()

function(add_header_library target directory)
  add_library(${target} INTERFACE IMPORTED)
  target_include_directories(${target} INTERFACE ${directory})
endfunction()

function(add_static_library target directory)
  list(TRANSFORM ARGN PREPEND ${directory}/)
  add_library(${target} STATIC ${ARGN})
  set_target_properties(${target} PROPERTIES COMPILE_OPTIONS -w CXX_STANDARD 17 CXX_EXTENSIONS ON)
  target_include_directories(${target} SYSTEM PUBLIC ${directory})
endfunction()

set(github https://github.com)
fetch_library(cadical GIT_REPOSITORY ${github}/arminbiere/cadical GIT_TAG rel-3.1.1)
fetch_library(cjson GIT_REPOSITORY ${github}/mpx/lua-cjson GIT_TAG 2.1.0)
fetch_library(cli11 GIT_REPOSITORY ${github}/CLIUtils/CLI11 GIT_TAG v2.7.2)
fetch_library(csv GIT_REPOSITORY ${github}/rgamble/libcsv GIT_TAG b1d5212831842ee5869d99bc208a21837e4037d5)
fetch_library(hiredis GIT_REPOSITORY ${github}/redis/hiredis GIT_TAG v1.5.1)
fetch_library(json GIT_REPOSITORY ${github}/nlohmann/json GIT_TAG v3.12.0 GIT_SHALLOW ON)
# Redis embeds Lua 5.1, so this is the last release of that version.
fetch_library(lua URL https://www.lua.org/ftp/lua-5.1.5.tar.gz
              URL_HASH SHA256=2640fc56a795f29d28ef15e13c34a47e223960b0240e8cb0a82d9b0738695333)
fetch_library(pcre2 GIT_REPOSITORY ${github}/PCRE2Project/pcre2 GIT_TAG pcre2-10.50 GIT_SHALLOW ON)
fetch_library(robin GIT_REPOSITORY ${github}/Tessil/robin-map GIT_TAG v1.4.1)
fetch_library(simdjson GIT_REPOSITORY ${github}/simdjson/simdjson GIT_TAG v5.6.1 GIT_SHALLOW ON)
fetch_library(toml GIT_REPOSITORY ${github}/marzer/tomlplusplus GIT_TAG v3.4.0)
fetch_library(xxhash GIT_REPOSITORY ${github}/Cyan4973/xxHash GIT_TAG v0.8.4)
fetch_library(yaml GIT_REPOSITORY ${github}/yaml/libyaml GIT_TAG 0.2.7)
fetch_library(zlib GIT_REPOSITORY ${github}/madler/zlib GIT_TAG v1.4)
fetch_library(zstd GIT_REPOSITORY ${github}/facebook/zstd GIT_TAG v1.5.7 GIT_SHALLOW ON)
# Only for its licence notices, which Qt's binaries come without.
fetch_library(qt GIT_REPOSITORY ${github}/qt/qtbase GIT_TAG v${Qt6_VERSION} GIT_SHALLOW ON)

add_header_library(CLI11::CLI11 ${cli11_SOURCE_DIR}/include)
add_header_library(nlohmann_json::nlohmann_json ${json_SOURCE_DIR}/include)
add_header_library(tomlplusplus::tomlplusplus ${toml_SOURCE_DIR}/include)
add_header_library(tsl::robin_map ${robin_SOURCE_DIR}/include)

add_static_library(simdjson ${simdjson_SOURCE_DIR}/singleheader simdjson.cpp)
add_library(simdjson::simdjson ALIAS simdjson)
add_static_library(csv ${csv_SOURCE_DIR} libcsv.c)

file(GLOB sources RELATIVE ${cadical_SOURCE_DIR}/src ${cadical_SOURCE_DIR}/src/*.cpp ${cadical_SOURCE_DIR}/src/*.c)
list(REMOVE_ITEM sources cadical.cpp mobical.cpp)
add_static_library(cadical ${cadical_SOURCE_DIR}/src ${sources})
target_compile_definitions(cadical PRIVATE NBUILD NCLOSEFROM NUNLOCKED QUIET)
target_link_libraries(cadical PRIVATE $<$<PLATFORM_ID:Windows>:psapi>)

file(GLOB sources RELATIVE ${lua_SOURCE_DIR}/src ${lua_SOURCE_DIR}/src/*.c)
list(REMOVE_ITEM sources lua.c luac.c print.c)
add_static_library(lua ${lua_SOURCE_DIR}/src ${sources})
add_static_library(cjson ${cjson_SOURCE_DIR} lua_cjson.c strbuf.c fpconv.c)
target_link_libraries(cjson PUBLIC lua)

add_static_library(hiredis ${hiredis_SOURCE_DIR} alloc.c async.c hiredis.c net.c read.c sds.c sockcompat.c)
target_link_libraries(hiredis PRIVATE $<$<PLATFORM_ID:Windows>:ws2_32>)
file(GLOB headers ${hiredis_SOURCE_DIR}/*.h)
file(COPY ${headers} DESTINATION ${PROJECT_BINARY_DIR}/include/hiredis)

add_static_library(yaml ${yaml_SOURCE_DIR}/src api.c parser.c reader.c scanner.c)
target_include_directories(yaml SYSTEM PUBLIC ${yaml_SOURCE_DIR}/include)
# libyaml's own build defines its version in config.h. Only yaml_get_version() uses it, which we never call.
target_compile_definitions(yaml PUBLIC YAML_DECLARE_STATIC
  PRIVATE YAML_VERSION_MAJOR=0 YAML_VERSION_MINOR=0 YAML_VERSION_PATCH=0 YAML_VERSION_STRING="")

# These three files are PCRE2's defaults for builds that do not run its configure step.
set(pcre2_generated ${PROJECT_BINARY_DIR}/pcre2)
configure_file(${pcre2_SOURCE_DIR}/src/config.h.generic ${pcre2_generated}/config.h COPYONLY)
configure_file(${pcre2_SOURCE_DIR}/src/pcre2_chartables.c.dist ${pcre2_generated}/pcre2_chartables.c COPYONLY)
configure_file(${pcre2_SOURCE_DIR}/src/pcre2.h.generic ${PROJECT_BINARY_DIR}/include/pcre2.h COPYONLY)
file(GLOB sources RELATIVE ${pcre2_SOURCE_DIR}/src ${pcre2_SOURCE_DIR}/src/pcre2_*.c)
# Programs, and files that other sources include.
list(FILTER sources EXCLUDE REGEX "_(chartables|dftables|fuzzsupport|jit_match|jit_misc|jit_test|printint|ucptables)")
add_static_library(pcre2 ${pcre2_SOURCE_DIR}/src ${sources})
target_sources(pcre2 PRIVATE ${pcre2_generated}/pcre2_chartables.c)
target_include_directories(pcre2 PRIVATE ${pcre2_generated} ${PROJECT_BINARY_DIR}/include)
target_compile_definitions(pcre2 PUBLIC PCRE2_STATIC
  PRIVATE HAVE_CONFIG_H HAVE_MEMMOVE PCRE2_CODE_UNIT_WIDTH=8 SUPPORT_JIT SUPPORT_PCRE2_8 SUPPORT_UNICODE)

# Only the decompressors of these two.
add_static_library(zlib ${zlib_SOURCE_DIR} adler32.c crc32.c inffast.c inflate.c inftrees.c zutil.c)
target_compile_definitions(zlib PRIVATE $<$<NOT:$<PLATFORM_ID:Windows>>:HAVE_UNISTD_H>)
file(GLOB sources RELATIVE ${zstd_SOURCE_DIR}/lib ${zstd_SOURCE_DIR}/lib/common/*.c
     ${zstd_SOURCE_DIR}/lib/decompress/*.c)
add_static_library(zstd ${zstd_SOURCE_DIR}/lib ${sources})
target_compile_definitions(zstd PRIVATE ZSTD_DISABLE_ASM)

set(plain_include_directories ${PROJECT_BINARY_DIR}/include ${lua_SOURCE_DIR}/etc ${xxhash_SOURCE_DIR})
set(plain_libraries cadical cjson csv hiredis pcre2 yaml zlib zstd)
