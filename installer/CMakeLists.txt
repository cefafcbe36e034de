# Packages hold the component "program". A plain `cmake --install` adds "library".
include(GNUInstallDirs)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)

set(CPACK_PACKAGE_NAME matchbench)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_SOURCE_DIR}/build/packages)
set(CPACK_INSTALL_CMAKE_PROJECTS ${PROJECT_BINARY_DIR} ${PROJECT_NAME} program /)

# Each sets doc_directory.
if(WIN32)
  include(windows/install.cmake)
elseif(APPLE)
  include(macos/install.cmake)
else()
  include(linux/install.cmake)
endif()

install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION ${doc_directory})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION ${doc_directory})

if(MATCHBENCH_PINNED_LIBRARIES)
  install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${doc_directory})
  foreach(name IN LISTS fetched_libraries)
    set(from ${${name}_SOURCE_DIR})
    file(GLOB notices LIST_DIRECTORIES false RELATIVE ${from} ${from}/LICEN* ${from}/License ${from}/COPY*
         ${from}/LICENSES/* ${from}/deps/*/LICENSE ${from}/src/3rdparty/*/*LICEN* ${from}/src/3rdparty/*/COPYING*)
    if(NOT notices)
      message(FATAL_ERROR "The sources of ${name} have no licence notice to bundle.")
    endif()
    foreach(notice IN LISTS notices)
      cmake_path(GET notice PARENT_PATH directory)
      cmake_path(GET directory FILENAME part)
      install(FILES ${from}/${notice} DESTINATION ${doc_directory}/licences/${name}/${part})
    endforeach()
  endforeach()
else()
  include(library/install.cmake)
endif()

include(CPack)
