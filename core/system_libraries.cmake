# The libraries as a system's package manager provides them. installer/pinned_libraries.cmake is the other way.
find_package(CLI11 REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(simdjson REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(tsl-robin-map REQUIRED)
find_package(Lua 5.1 EXACT REQUIRED)
find_package(ZLIB REQUIRED)

# These come without a CMake package.
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_path(CSV_INCLUDE_DIR csv.h REQUIRED)
find_library(CSV_LIBRARY NAMES csv libcsv REQUIRED)
find_library(CJSON_LIBRARY NAMES lua5.1-cjson lua-cjson REQUIRED)
find_path(HIREDIS_INCLUDE_DIR hiredis/hiredis.h REQUIRED)
find_library(HIREDIS_LIBRARY hiredis REQUIRED)
find_path(CADICAL_INCLUDE_DIR cadical.hpp REQUIRED)
find_library(CADICAL_LIBRARY cadical REQUIRED)
find_path(YAML_INCLUDE_DIR yaml.h REQUIRED)
find_library(YAML_LIBRARY yaml REQUIRED)
find_path(PCRE2_INCLUDE_DIR pcre2.h REQUIRED)
find_library(PCRE2_LIBRARY pcre2-8 REQUIRED)
find_path(ZSTD_INCLUDE_DIR zstd.h REQUIRED)
find_library(ZSTD_LIBRARY zstd REQUIRED)

set(plain_include_directories
    ${XXHASH_INCLUDE_DIR} ${CSV_INCLUDE_DIR} ${LUA_INCLUDE_DIR} ${HIREDIS_INCLUDE_DIR} ${CADICAL_INCLUDE_DIR}
    ${YAML_INCLUDE_DIR} ${PCRE2_INCLUDE_DIR} ${ZSTD_INCLUDE_DIR} ${ZLIB_INCLUDE_DIRS})
set(plain_libraries ${CSV_LIBRARY} ${CJSON_LIBRARY} ${LUA_LIBRARIES} ${HIREDIS_LIBRARY} ${CADICAL_LIBRARY}
    ${YAML_LIBRARY} ${PCRE2_LIBRARY} ${ZSTD_LIBRARY} ${ZLIB_LIBRARIES})
