set(doc_directory ${CMAKE_INSTALL_DATADIR}/doc/matchbench)
set(share ${CMAKE_INSTALL_DATADIR})
set(generated ${CMAKE_CURRENT_BINARY_DIR})

# Debian requires an address. Set a real one with -D before publishing.
set(MATCHBENCH_MAINTAINER "The Matchbench authors <maintainers@matchbench.invalid>" CACHE STRING "For the .deb")
configure_file(linux/changelog.in changelog @ONLY)
add_custom_command(OUTPUT matchbench-cli.1.gz matchbench.1.gz changelog.gz
  COMMAND matchbench-cli --man-page > matchbench-cli.1
  COMMAND gzip -9nf matchbench-cli.1
  COMMAND gzip -9nc ${CMAKE_CURRENT_SOURCE_DIR}/linux/matchbench.1 > matchbench.1.gz
  COMMAND gzip -9nkf changelog
  DEPENDS matchbench-cli linux/matchbench.1 ${generated}/changelog)
add_custom_target(man-pages ALL DEPENDS matchbench-cli.1.gz)

# Debian 12's libstdc++ is older than GCC 16's, so each binary contains its own. Its symbols stay hidden, which
# keeps them apart from those of the system's copy that Qt loads.
function(install_binary target)
  target_link_options(${target} PRIVATE "$<$<CONFIG:Release>:-static-libstdc++;LINKER:--exclude-libs,libstdc++.a>")
  install(TARGETS ${target} ${ARGN})
endfunction()

# Not CMAKE_INSTALL_LIBDIR, which may be lib64 or a multiarch directory: the programs search ../lib/matchbench.
set(module_directory lib/matchbench)
get_property(module_targets TARGET broker-modules PROPERTY MODULE_TARGETS)
foreach(target IN LISTS module_targets)
  install_binary(${target} LIBRARY DESTINATION ${module_directory})
endforeach()
if(TARGET matchbench-zenoh)
  # Debian has no libzenohc.
  set_target_properties(matchbench-zenoh PROPERTIES INSTALL_RPATH $ORIGIN)
  install(FILES ${zenohc_LIBRARY} DESTINATION ${module_directory})
  # conda leaves a package's notices, which cover its Rust dependencies, in the package cache.
  file(GLOB conda_record ${zenohc_INCLUDE_DIR}/../conda-meta/libzenohc-*.json)
  if(conda_record)
    file(READ ${conda_record} record)
    string(JSON package_directory GET "${record}" extracted_package_dir)
    install(DIRECTORY ${package_directory}/info/licenses/ DESTINATION ${doc_directory}/licences/libzenohc)
  endif()
endif()

install_binary(matchbench-cli)
install(FILES ${generated}/matchbench-cli.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES linux/completion.bash DESTINATION ${share}/bash-completion/completions RENAME matchbench-cli)
install(FILES linux/completion.zsh DESTINATION ${share}/zsh/vendor-completions RENAME _matchbench-cli)
install(FILES linux/completion.fish DESTINATION ${share}/fish/vendor_completions.d RENAME matchbench-cli.fish)
install(FILES ${generated}/changelog.gz DESTINATION ${doc_directory})
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION ${doc_directory} RENAME copyright)
# The other libraries are shared, and bring their own notices.
foreach(package IN ITEMS libcadical-dev libcli11-dev libxxhash-dev nlohmann-json3-dev robin-map-dev)
  install(FILES /usr/share/doc/${package}/copyright DESTINATION ${doc_directory}/licences RENAME ${package}.txt OPTIONAL)
endforeach()

if(MATCHBENCH_WINDOW)
  install_binary(matchbench)
  install(FILES ${generated}/matchbench.1.gz DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES linux/completion.bash DESTINATION ${share}/bash-completion/completions RENAME matchbench)
  install(FILES linux/matchbench.desktop DESTINATION ${share}/applications)
  install(FILES linux/mime.xml DESTINATION ${share}/mime/packages RENAME matchbench.xml)
  install(FILES linux/metainfo.xml DESTINATION ${share}/metainfo RENAME dev.matchbench.Matchbench.metainfo.xml)
  install(FILES icons/matchbench.svg DESTINATION ${share}/icons/hicolor/scalable/apps)
  foreach(side IN ITEMS 16 32 48 128 256)
    install(FILES ${PROJECT_SOURCE_DIR}/resources/icons/matchbench-${side}.png
            DESTINATION ${share}/icons/hicolor/${side}x${side}/apps RENAME matchbench.png)
  endforeach()
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_MAINTAINER ${MATCHBENCH_MAINTAINER})
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS_PRIVATE_DIRS ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/modules)
# Qt loads these two as it runs, so no scan of the programs finds them.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "qt6-qpa-plugins, libssl3")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ca-certificates, qt6-wayland")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "workbench for subscriptions that do not fire, or fire too much")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
"Write a rule, paste messages, and see which of them match and why the others
do not. It speaks Zenoh key expressions, MQTT and NATS filters, TopicMatcher
and Droonga patterns, Normalizer filters and Redis Lua queries, in a window
and on the command line.")
