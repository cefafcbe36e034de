file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.h)
add_library(matchbench_ui STATIC ${sources})
set_target_properties(matchbench_ui PROPERTIES AUTOMOC ON UNITY_BUILD ON)
target_link_libraries(matchbench_ui PUBLIC Matchbench::Core Qt6::Widgets)
target_precompile_headers(matchbench_ui PRIVATE ${precompiled_headers} <QtWidgets>)

find_package(Qt6Keychain QUIET)
if(Qt6Keychain_FOUND)
  target_link_libraries(matchbench_ui PRIVATE Qt6Keychain::Qt6Keychain)
  target_compile_definitions(matchbench_ui PUBLIC MATCHBENCH_KEYCHAIN)
else()
  skip_optional_feature("Keychain support" Qt6Keychain)
endif()

file(GLOB_RECURSE assets CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/resources/*)
qt_add_resources(matchbench_ui assets PREFIX / BASE ${PROJECT_SOURCE_DIR}/resources FILES ${assets})
# The manual's pages are the built-in reference and the About box.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/dialects/*.md ${PROJECT_SOURCE_DIR}/docs/licences.md)
qt_add_resources(matchbench_ui reference PREFIX / BASE ${PROJECT_SOURCE_DIR}/docs FILES ${pages})
