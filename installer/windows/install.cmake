# Everything lies in one directory, which is the portable zip and also what the installer copies.
set(doc_directory .)
enable_language(RC)
find_package(Qt6 REQUIRED COMPONENTS Gui Network)

foreach(program IN ITEMS matchbench matchbench-cli)
  configure_file(windows/program.rc.in ${program}.rc @ONLY)
  target_sources(${program} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${program}.rc)
  install(TARGETS ${program} DESTINATION .)
endforeach()

install(IMPORTED_RUNTIME_ARTIFACTS Qt6::Core Qt6::Gui Qt6::Network Qt6::Widgets RUNTIME DESTINATION .)
set(plugins ${QT6_INSTALL_PREFIX}/${QT6_INSTALL_PLUGINS})
install(FILES ${plugins}/platforms/qwindows.dll DESTINATION platforms)
install(FILES ${plugins}/tls/qschannelbackend.dll DESTINATION tls)

cmake_path(GET CMAKE_CXX_COMPILER PARENT_PATH compiler_directory)
foreach(library IN ITEMS libgcc_s_seh-1 libstdc++-6 libwinpthread-1)
  find_file(${library}_FILE ${library}.dll HINTS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES} ${compiler_directory}
            NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
  if(${library}_FILE)
    install(FILES ${${library}_FILE} DESTINATION .)
  # conda-forge's compiler uses Win32 threads, and has no libwinpthread.
  elseif(NOT library STREQUAL libwinpthread-1)
    message(FATAL_ERROR "${library}.dll was not found beside ${CMAKE_CXX_COMPILER}.")
  endif()
endforeach()
install(DIRECTORY ${compiler_directory}/../share/licenses/gcc DESTINATION licences)
if(CMAKE_CROSSCOMPILING)
  # conda-forge's packages install neither notice.
  install(FILES /usr/share/common-licenses/GPL-3 DESTINATION licences/gcc)
  install(FILES /usr/share/doc/mingw-w64-common/copyright DESTINATION licences/mingw-w64)
endif()

find_program(MAKENSIS makensis PATHS "$ENV{ProgramFiles\(x86\)}/NSIS")
add_custom_target(windows-packages
  COMMAND ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR} -DOUT=${CPACK_PACKAGE_DIRECTORY}
          -DVERSION=${PROJECT_VERSION} -DMAKENSIS=${MAKENSIS} -DSTRIP=${CMAKE_STRIP}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/windows/package.cmake
  DEPENDS matchbench VERBATIM)
