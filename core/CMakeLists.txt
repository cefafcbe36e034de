file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
list(FILTER sources EXCLUDE REGEX "/core/brokers/[^/]+(/[^/]+)?$")
add_library(matchbench_core STATIC ${sources})
add_library(Matchbench::Core ALIAS matchbench_core)
# A unity build joins the sources of each directory, which builds sooner and inlines across them.
set_target_properties(matchbench_core PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS sources)
  cmake_path(GET source PARENT_PATH directory)
  cmake_path(RELATIVE_PATH directory)
  string(MAKE_C_IDENTIFIER ${directory} group)
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
endforeach()
set_target_properties(matchbench_core PROPERTIES CXX_VISIBILITY_PRESET hidden)
# At its default, GCC stops inlining part of the way through a directory, even simdjson's accessors.
target_compile_options(matchbench_core PRIVATE $<$<CXX_COMPILER_ID:GNU>:--param=inline-unit-growth=200>)
target_precompile_headers(matchbench_core PRIVATE ${precompiled_headers})
target_compile_features(matchbench_core PUBLIC cxx_std_23)
target_include_directories(matchbench_core PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
target_include_directories(matchbench_core SYSTEM PRIVATE ${plain_include_directories})
target_link_libraries(matchbench_core
  PUBLIC Qt6::Core tsl::robin_map nlohmann_json::nlohmann_json
  PRIVATE Qt6::Network simdjson::simdjson tomlplusplus::tomlplusplus ${plain_libraries})

add_subdirectory(brokers)
