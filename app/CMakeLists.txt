file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp cli/*.h)
add_executable(matchbench-cli ${cli_sources})
set_target_properties(matchbench-cli PROPERTIES UNITY_BUILD ON)
target_link_libraries(matchbench-cli PRIVATE Matchbench::Core CLI11::CLI11)
# The window and the tests depend on this program, and so on the modules.
add_dependencies(matchbench-cli broker-modules)

if(MATCHBENCH_WINDOW)
  add_executable(matchbench WIN32 MACOSX_BUNDLE main.cpp)
  target_link_libraries(matchbench PRIVATE matchbench_ui)
  # The window runs scripts in the command line's process, and looks for that program beside itself.
  add_dependencies(matchbench matchbench-cli)
  if(APPLE)
    add_custom_command(TARGET matchbench POST_BUILD
      COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_FILE:matchbench-cli> $<TARGET_FILE_DIR:matchbench>)
  endif()
endif()
