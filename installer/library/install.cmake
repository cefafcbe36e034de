# Matchbench::Core, for programs outside this tree.
include(CMakePackageConfigHelpers)
set(headers ${CMAKE_INSTALL_INCLUDEDIR}/matchbench)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/Matchbench)

set_target_properties(matchbench_core PROPERTIES EXPORT_NAME Core)
install(TARGETS matchbench_core EXPORT MatchbenchTargets COMPONENT library INCLUDES DESTINATION ${headers})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/core DESTINATION ${headers} COMPONENT library FILES_MATCHING PATTERN *.h
        PATTERN brokers EXCLUDE)
install(EXPORT MatchbenchTargets NAMESPACE Matchbench:: DESTINATION ${package} COMPONENT library)
write_basic_package_version_file(MatchbenchConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES library/MatchbenchConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/MatchbenchConfigVersion.cmake
        DESTINATION ${package} COMPONENT library)
