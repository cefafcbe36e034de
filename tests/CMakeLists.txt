find_package(Qt6 REQUIRED COMPONENTS Test)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp support/*.h)
add_library(test_support STATIC ${support_sources})
# Optimising the tests would only slow the build.
target_compile_options(test_support PUBLIC -O0)
target_link_libraries(test_support PUBLIC Matchbench::Core Qt6::Test Qt6::Network)
target_compile_definitions(test_support PUBLIC TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")
target_precompile_headers(test_support PRIVATE ${precompiled_headers} <QProcess> <QTcpServer> <QTest>)

# moc misreads raw strings and then skips tests without a word, so it reads a copy that has none.
function(moc_test name source)
  file(READ ${source} code)
  string(ASCII 1 raw_end)
  string(REPLACE ")\"" ${raw_end} code "${code}")
  string(REGEX REPLACE "([^A-Z])R\"\\([^${raw_end}]*${raw_end}" "\\1\"\"" code "${code}")
  string(REPLACE ${raw_end} ")\"" code "${code}")
  set(copy ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  file(CONFIGURE OUTPUT ${copy} CONTENT "@code@" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  qt_generate_moc(${copy} ${name}.moc)
  target_sources(${name} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.moc)
  target_include_directories(${name} SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

# One program for each *_test.cpp. They lie beside matchbench-cli, which runs their scripts.
function(add_tests directory library)
  file(GLOB sources CONFIGURE_DEPENDS ${directory}/*_test.cpp)
  foreach(source IN LISTS sources)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE ${library})
    if(NOT library STREQUAL protocol_server)
      target_precompile_headers(${name} REUSE_FROM ${library})
    endif()
    moc_test(${name} ${source})
    add_dependencies(${name} matchbench-cli)
    add_test(NAME ${name} COMMAND ${name} -silent)
    # Without the second, QtTest on Windows reports only to a debugger.
    set_tests_properties(${name} PROPERTIES ENVIRONMENT "QT_QPA_PLATFORM=offscreen;QT_FORCE_STDERR_LOGGING=1")
  endforeach()
endfunction()

add_tests(core test_support)
add_tests(cli test_support)

if(TARGET matchbench-kafka AND TARGET matchbench-redis)
  add_library(protocol_server STATIC brokers/protocol_server.cpp)
  target_link_libraries(protocol_server PUBLIC test_support client::rdkafka)
  add_tests(brokers protocol_server)
  if(TARGET matchbench-zenoh)
    add_executable(zenoh-node brokers/zenoh_node.cpp)
    target_link_libraries(zenoh-node PRIVATE client::zenohc Qt6::Core)
    add_dependencies(protocol_server zenoh-node)
  endif()
endif()

if(MATCHBENCH_WINDOW)
  add_library(window_driver STATIC ui/window_driver.cpp)
  target_link_libraries(window_driver PUBLIC test_support matchbench_ui)
  target_precompile_headers(window_driver PRIVATE ${precompiled_headers} <QtTest/QtTestWidgets> <QtWidgets>)
  add_tests(ui window_driver)
  add_executable(window-benchmark benchmarks/window.cpp)
  target_link_libraries(window-benchmark PRIVATE window_driver)
  add_executable(engine-benchmark benchmarks/engine.cpp)
  target_link_libraries(engine-benchmark PRIVATE Matchbench::Core)
  if(MINGW)
    # The console functions of std::print are in this library.
    target_link_libraries(window-benchmark PRIVATE stdc++exp)
    target_link_libraries(engine-benchmark PRIVATE stdc++exp)
  endif()
endif()

# A pinned build has no broker modules.
foreach(name IN ITEMS broker_commands_test live_brokers_test window_brokers_test)
  if(MATCHBENCH_PINNED_LIBRARIES AND TEST ${name})
    set_tests_properties(${name} PROPERTIES DISABLED ON)
  endif()
endforeach()

if(MATCHBENCH_WINDOW AND NOT MATCHBENCH_PINNED_LIBRARIES)
  set(outside ${CMAKE_CURRENT_BINARY_DIR}/outside)
  add_test(NAME install_library
           COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --component library --prefix ${outside}/prefix)
  add_test(NAME use_library
           COMMAND ${CMAKE_CTEST_COMMAND} --build-and-test ${CMAKE_CURRENT_SOURCE_DIR}/library ${outside}/build
                   --build-generator ${CMAKE_GENERATOR} --build-options -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
                   "-DCMAKE_PREFIX_PATH=${outside}/prefix;${CMAKE_PREFIX_PATH}" --test-command outside)
  set_tests_properties(install_library PROPERTIES FIXTURES_SETUP library)
  set_tests_properties(use_library PROPERTIES FIXTURES_REQUIRED library PASS_REGULAR_EXPRESSION "\nmatch\n")
  # So that clang-tidy sees it.
  add_library(outside OBJECT EXCLUDE_FROM_ALL library/outside.cpp)
  target_link_libraries(outside PRIVATE Matchbench::Core)
endif()

if(MATCHBENCH_FUZZ)
  foreach(group IN ITEMS rules captures ruleFiles workspaces)
    add_executable(fuzz-${group} fuzz/fuzz.cpp)
    target_compile_definitions(fuzz-${group} PRIVATE FUZZ_GROUP=${group})
    target_link_libraries(fuzz-${group} PRIVATE Matchbench::Core)
    target_link_options(fuzz-${group} PRIVATE -fsanitize=fuzzer)
  endforeach()
endif()
