set(contents Matchbench.app/Contents)
set(doc_directory ${contents}/Resources)

configure_file(macos/Info.plist.in Info.plist @ONLY)
set_target_properties(matchbench PROPERTIES OUTPUT_NAME Matchbench
                      MACOSX_BUNDLE_INFO_PLIST ${CMAKE_CURRENT_BINARY_DIR}/Info.plist)
set_target_properties(matchbench matchbench-cli PROPERTIES INSTALL_RPATH @executable_path/../Frameworks)
install(TARGETS matchbench BUNDLE DESTINATION .)
install(TARGETS matchbench-cli DESTINATION ${contents}/MacOS)
install(FILES macos/matchbench.icns DESTINATION ${contents}/Resources)

# CPack runs this once everything is in the bundle, since a later change would break the signature.
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_SOURCE_DIR}/macos/deploy.cmake)
set(CPACK_QT_PREFIX ${QT6_INSTALL_PREFIX})
set(CPACK_GENERATOR DragNDrop)
set(CPACK_DMG_VOLUME_NAME Matchbench)
set(CPACK_DMG_SLA_USE_RESOURCE_FILE_LICENSE OFF)
set(CPACK_PACKAGE_FILE_NAME matchbench-${PROJECT_VERSION}-macos)
